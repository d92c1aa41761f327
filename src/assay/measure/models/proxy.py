"""A small HTTP server on loopback, which records each request of an agent CLI to its model."""

import hmac
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass

import anyio
import h11
from anyio.abc import SocketStream

from assay.measure.models.apis.api import Api, ModelInput
from assay.measure.protocol.outcome import Outcome
from assay.measure.receipts.entries import Note
from assay.measure.receipts.format import Request, Status
from assay.measure.receipts.journal import Journal
from assay.measure.receipts.parse import parse_frame

MAX_REQUEST_BYTES = 128 * 2**20


@dataclass(frozen=True)
class HttpRequest:
    target: str
    headers: dict[str, str]
    body: bytes
    number: int | None = None
    """Its index in the receipt. None if it only asks for a count of tokens."""
    input: ModelInput | None = None
    model: str | None = None
    """The one that the client really asks for."""


@dataclass(frozen=True)
class HttpResponse:
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes | AsyncIterator[bytes]

    @classmethod
    def of(cls, status: int, content_type: str, body: bytes) -> "HttpResponse":
        return cls(status, [(b"content-type", content_type.encode())], body)

    @classmethod
    def not_found(cls) -> "HttpResponse":
        """A client that is told this falls back on its own estimate, or its default."""
        return cls.of(404, "application/json", b"{}")


class Responder(ABC):
    """The scripted model, or a real one upstream."""

    @abstractmethod
    def respond(self, request: HttpRequest) -> AbstractAsyncContextManager[HttpResponse]: ...

    @property
    def has_more(self) -> bool:
        """Whether the model is known not to have finished its task."""
        return False


class Refused(Exception):
    def __init__(self, status: int) -> None:
        self.response = HttpResponse.of(status, "application/json", b'{"error":"refused"}')


class Proxy:
    def __init__(
        self, api: Api, key: str, model: Responder, journal: Journal, outcome: Outcome
    ) -> None:
        self._api = api
        self._key = key
        self._model = model
        self._journal = journal
        self._outcome = outcome
        self._requests = 0
        self._has_asked = False  # whether the client has put the task to its model

    async def serve(self, stream: SocketStream) -> None:
        """Serves one request for each connection."""
        http = h11.Connection(h11.SERVER)
        with suppress(h11.ProtocolError, anyio.EndOfStream, anyio.BrokenResourceError):
            async with stream:
                try:
                    request = await self._admit(http, stream)
                except Refused as refused:
                    await _send(http, stream, refused.response)
                    return
                async with self._model.respond(request) as response:
                    await _send(http, stream, response)

    async def _admit(self, http: h11.Connection, stream: SocketStream) -> HttpRequest:
        api = self._api
        head = await _next_event(http, stream)
        assert isinstance(head, h11.Request)
        headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        shown_key = headers.get(api.key_header, "").encode()
        if not hmac.compare_digest(shown_key, api.shown(self._key).encode()):
            raise Refused(401)
        body = await _read_body(http, stream)
        target = head.target.decode("latin-1")
        path = target.partition("?")[0]
        if head.method != b"POST" or not re.fullmatch(f"{api.generates}|{api.counts}", path):
            raise Refused(404)
        if not re.fullmatch(api.generates, path):
            return HttpRequest(target, headers, body)
        try:
            parsed, _ = parse_frame(body)
            given = api.dissect(parsed)
            model = api.model_asked(path, parsed)
        except (ValueError, AttributeError, TypeError, KeyError):
            raise Refused(400) from None
        number = await self._record(target, body, given)
        return HttpRequest(target, headers, body, number, given, model)

    async def _record(self, target: str, body: bytes, given: ModelInput) -> int:
        """Returns the request's index in the receipt."""
        number = self._requests
        self._requests += 1
        self._journal.append(Request(at=self._outcome.now(), path=target, bytes=len(body)), body)
        if not self._has_asked and not given.is_aside:
            self._has_asked = True
            if not given.presentation:
                detail = "The client offered none of the server's tools."
                await self._outcome.stop(Status.TOOLS_NOT_OFFERED, detail)
            self._journal.note(Note(presentation=given.presentation))
        return number


async def _next_event(http: h11.Connection, stream: SocketStream) -> object:
    while (event := http.next_event()) is h11.NEED_DATA:
        http.receive_data(await stream.receive())
    return event


async def _read_body(http: h11.Connection, stream: SocketStream) -> bytes:
    body = bytearray()
    while isinstance(event := await _next_event(http, stream), h11.Data):
        body += event.data
        if len(body) > MAX_REQUEST_BYTES:
            raise Refused(413)
    return bytes(body)


async def _send(http: h11.Connection, stream: SocketStream, response: HttpResponse) -> None:
    headers = [*response.headers, (b"connection", b"close")]
    await stream.send(http.send(h11.Response(status_code=response.status, headers=headers)))
    if isinstance(response.body, bytes):
        await stream.send(http.send(h11.Data(response.body)))
    else:
        async for chunk in response.body:
            await stream.send(http.send(h11.Data(chunk)))
    await stream.send(http.send(h11.EndOfMessage()))
