"""A proxy on loopback, which takes CONNECT, absolute URLs, and direct HTTP or TLS on one port."""

import socket
import ssl
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from http.client import responses
from typing import Self
from urllib.parse import urlsplit

import h11

from assay.measure.backend.messages import (
    MAX_BODY_BYTES,
    OF_THE_WIRE,
    Request,
    Response,
    header,
    origin_of,
    refusal,
)
from assay.spec.backend import WEB_PORTS, addresses

LOOPBACK = "127.0.0.1"
TLS_HANDSHAKE = b"\x16"


class Proxy:
    """A context manager. The key of its certificate authority never leaves this process."""

    def __init__(
        self,
        hosts: Iterable[str],
        answer: Callable[[Request], Response],
        refused: Callable[[str], None],
    ) -> None:
        """`answer` gets each request to one of `hosts`, and `refused` the name of any other."""
        import trustme  # slow to import, and only a backend needs it

        self._listed = addresses(hosts)
        self._answer = answer
        self._refused = refused
        self._sockets: set[socket.socket] = set()
        self._is_closed = False
        self.failure: Exception | None = None
        """A fault of our own in one of its threads, which must not pass for the backend's."""
        authority = trustme.CA(organization_name="Assay, for one run")
        self.certificate = authority.cert_pem.bytes().decode()
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.set_alpn_protocols(["http/1.1"])
        # One certificate has every name, since a client of a bare address says none.
        names = {LOOPBACK, *(name for name, _ in self._listed)}
        authority.issue_cert(*sorted(names)).configure_cert(self._tls)
        self.ports: list[int] = []
        self.port = self.listen()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        for port in self.ports:  # not every system wakes `accept` when its socket is closed
            socket.create_connection((LOOPBACK, port)).close()
        for each in list(self._sockets):
            with suppress(OSError):
                socket.socket.shutdown(each, socket.SHUT_RDWR)

    def listen(self, host: str | None = None) -> int:
        """Opens another port. All that is asked there is meant for `host`, if that is given."""
        listener = socket.create_server((LOOPBACK, 0), backlog=512)
        self.ports.append(listener.getsockname()[1])
        threading.Thread(target=self._accept, args=(listener, host), daemon=True).start()
        return self.ports[-1]

    def _accept(self, listener: socket.socket, host: str | None) -> None:
        with listener:
            while True:
                client, _ = listener.accept()
                if self._is_closed:
                    return client.close()
                threading.Thread(target=self._serve, args=(client, host), daemon=True).start()

    def _serve(self, client: socket.socket, host: str | None) -> None:
        try:
            with client, suppress(OSError, h11.ProtocolError):
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._converse(client, host)
        except Exception as error:
            self.failure = error

    def _converse(self, client: socket.socket, host: str | None) -> None:
        with ExitStack() as held:
            scheme = "http"
            self._hold(client, held)
            if client.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
                scheme, client = "https", self._tls.wrap_socket(client, server_side=True)
                self._hold(client, held)
            wire = h11.Connection(h11.SERVER)
            while isinstance(head := _next(wire, client), h11.Request):
                body = _body(wire, client)
                if head.method == b"CONNECT":
                    self._tunnel(client, head.target.decode())
                    break
                response = self._respond(head, body, scheme, host)
                _send(wire, client, response, has_body=head.method != b"HEAD")
                if (wire.our_state, wire.their_state) != (h11.DONE, h11.DONE):
                    break
                wire.start_next_cycle()

    def _hold(self, client: socket.socket, held: ExitStack) -> None:
        self._sockets.add(held.enter_context(client))
        held.callback(self._sockets.discard, client)

    def _tunnel(self, client: socket.socket, host: str) -> None:
        if self._admits(Request("CONNECT", origin_of("https", host), "")):
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            self._converse(client, host)
        else:
            client.sendall(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n")

    def _respond(self, head: h11.Request, body: bytes, scheme: str, host: str | None) -> Response:
        headers = [(name.decode(), value.decode("latin-1")) for name, value in head.headers]
        target = head.target.decode()
        if (prefix := target.partition("://")[0].lower()) in WEB_PORTS:
            url = urlsplit(target)
            scheme, host = prefix, url.netloc.rpartition("@")[2]
            target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        origin = origin_of(scheme, host or header(headers, "host"))
        kept = [each for each in headers if each[0] not in OF_THE_WIRE]
        request = Request(head.method.decode(), origin, target, kept, body)
        if not self._admits(request):
            return refusal(f"Assay: {request.host} is not among the backend's hosts.")
        return self._answer(request)

    def _admits(self, request: Request) -> bool:
        with suppress(ValueError):  # such as a port that is no number
            if request.address in self._listed:
                return True
        self._refused(request.host)
        return False


def _next(wire: h11.Connection, client: socket.socket) -> object:
    while (event := wire.next_event()) is h11.NEED_DATA:
        if wire.they_are_waiting_for_100_continue:
            client.sendall(wire.send(h11.InformationalResponse(status_code=100, headers=[])))
        wire.receive_data(client.recv(2**16))
    return event


def _body(wire: h11.Connection, client: socket.socket) -> bytes:
    """Keeps one byte past the limit, which shows that it was passed."""
    body = bytearray()
    while isinstance(event := _next(wire, client), h11.Data):
        body += event.data[: MAX_BODY_BYTES + 1 - len(body)]
    return bytes(body)


def _send(wire: h11.Connection, client: socket.socket, response: Response, has_body: bool) -> None:
    headers = [
        (name.encode(), value.encode("latin-1", "replace")) for name, value in response.headers
    ]
    has_body = has_body and response.status not in (204, 304)
    if has_body:
        headers = [each for each in headers if each[0] != b"content-length"]
        headers.append((b"content-length", b"%d" % len(response.body)))
    reason = responses.get(response.status, "")
    data = wire.send(h11.Response(status_code=response.status, headers=headers, reason=reason))
    if has_body:
        data += wire.send(h11.Data(response.body))
    client.sendall(data + wire.send(h11.EndOfMessage()))
