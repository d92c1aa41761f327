"""Sends a request to the real backend, as the user's own settings would have it sent."""

import ssl
import time
from collections.abc import Iterable
from ipaddress import ip_address

import httpx2

from assay.base.errors import AssayError
from assay.measure.backend.messages import MAX_BODY_BYTES, OF_THE_WIRE, Request, Response
from assay.measure.protocol.network import Patience, retry_after, setup_fault

MAX_SECONDS = 60
# A reply to these has no body, and a recording must have one.
CONDITIONAL = ("if-none-match", "if-modified-since")


class Unrecordable(Exception):
    """Its text says why, and holds nothing of the request."""


def is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return f".{name}".endswith(".localhost")


class Upstream:
    """It keeps the backend's cookies, so that they reach neither the server nor a recording."""

    def __init__(self, authorities: Iterable[str]) -> None:
        """`authorities` are files of certificates to trust beside the system's."""
        context = httpx2.create_ssl_context(trust_env=False)
        for file in authorities:
            try:
                context.load_verify_locations(file)
            except (OSError, ssl.SSLError):
                raise AssayError(f"Cannot read the certificates in {file}.") from None
        self._clients = {
            is_local: httpx2.Client(verify=context, trust_env=not is_local, timeout=MAX_SECONDS)
            for is_local in (True, False)
        }
        for client in self._clients.values():
            client.headers.clear()

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def send(self, request: Request) -> Response:
        """Waits out a rate limit, which is no answer to keep."""
        if len(request.body) > MAX_BODY_BYTES:
            raise Unrecordable(f"Its body is over {MAX_BODY_BYTES >> 20} MB.")
        patience = Patience()
        while True:
            try:
                response = self._once(request)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                said = f"{request.host} did not answer ({type(error).__name__})."
                raise Unrecordable(setup_fault(error) or said) from None
            if response.status != 429:
                return response
            seconds = patience.next_wait(retry_after(httpx2.Headers(response.headers)))
            if seconds is None:
                raise Unrecordable("The backend's rate limit did not lift.")
            time.sleep(seconds)

    def _once(self, request: Request) -> Response:
        name, _ = request.address
        url = httpx2.URL(request.origin + request.target)
        headers = [each for each in request.headers if each[0] not in CONDITIONAL]
        headers += [("host", request.host), ("accept-encoding", "gzip")]
        client, extensions = self._clients[is_loopback(name)], {}
        if name.endswith(".localhost"):  # not every resolver knows that this is loopback
            url, extensions = url.copy_with(host="127.0.0.1"), {"sni_hostname": name}
        deadline, body = time.monotonic() + MAX_SECONDS, bytearray()
        with client.stream(
            request.method,
            url,
            headers=[(key.encode(), value.encode("latin-1")) for key, value in headers],
            content=request.body or None,
            extensions=extensions,
        ) as reply:
            for chunk in reply.iter_bytes():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise Unrecordable(f"Its reply is over {MAX_BODY_BYTES >> 20} MB.")
                if time.monotonic() > deadline:
                    raise Unrecordable(f"Its reply did not end within {MAX_SECONDS} seconds.")
        dropped = OF_THE_WIRE | {"content-encoding"}
        if request.method == "HEAD":  # whose length is the answer
            dropped -= {"content-length"}
        given = [(key.decode().lower(), text.decode("latin-1")) for key, text in reply.headers.raw]
        return Response(reply.status_code, [h for h in given if h[0] not in dropped], bytes(body))
