"""The Streamable HTTP transport. A frame is one message's body."""

import time
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

import anyio
import httpx2
from mcp_types import INTERNAL_ERROR, METHOD_NOT_FOUND

from assay.base.schema import Json
from assay.measure.protocol import redirects
from assay.measure.protocol.framing import Buffer, Events, Piece
from assay.measure.protocol.http_headers import Headers
from assay.measure.protocol.network import Patience, http_client, retry_after, setup_fault
from assay.measure.protocol.transport import Receive, ServerSide, Transport
from assay.measure.receipts.format import Status
from assay.measure.supervisor.supervisor import Process
from assay.replies.reply import Reply, compact

BUSY = (httpx2.codes.TOO_MANY_REQUESTS, httpx2.codes.SERVICE_UNAVAILABLE)
NOT_LET_IN = (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN)
NOT_UNDERSTOOD = (httpx2.codes.BAD_REQUEST, httpx2.codes.NOT_FOUND)


class HttpTransport(Transport):
    def __init__(self, server: ServerSide, receive: Receive) -> None:
        self._server = server
        self._receive = receive
        self._remote = server.endpoint.launch is None
        self._url = httpx2.URL(str(server.endpoint.url))
        self._headers = Headers(server.endpoint.headers)
        self._client = http_client(self._url)
        self._closed = anyio.Event()
        self._listening = anyio.CancelScope()

    async def start(self) -> None:
        server = self._server
        server.outcome.on_end(self.close)
        server.readers.start_soon(self._end_session)
        if self._remote:
            server.outcome.start_clock(time.monotonic())
            return
        server.readers.start_soon(self._follow_logs, await server.spawn())
        while not await self._is_listening():
            await anyio.sleep(0.005)

    async def send(self, line: bytes) -> None:
        body = line.rstrip(b"\r\n")
        recorded = self._server.recorder.record("client", body)
        message = recorded[0].message if recorded else {}
        if _is_request(message):  # its reply may wait on one of ours
            self._server.readers.start_soon(self._post, body, message)
        else:
            await self._post(body, message)
        if message.get("method") == "notifications/initialized" and self._headers.has_session:
            self._server.readers.start_soon(self._follow_server)

    def close(self) -> None:
        self._closed.set()
        self._listening.cancel()

    async def _is_listening(self) -> bool:
        try:
            stream = await anyio.connect_tcp(self._url.host, self._url.port or 80)
        except OSError:
            return False
        await stream.aclose()
        return True

    async def _follow_logs(self, process: Process) -> None:
        async with anyio.create_task_group() as logs:
            logs.start_soon(self._server.stderr.follow, process.stdout)
            logs.start_soon(self._server.stderr.follow, process.stderr)
        if not self._closed.is_set():
            self._server.lose()

    async def _end_session(self) -> None:
        async with self._client:
            await self._closed.wait()
            if self._remote and self._headers.has_session:
                with suppress(httpx2.HTTPError):
                    await self._client.delete(self._url, headers=self._headers.common, timeout=2)

    async def _follow_server(self) -> None:
        """Passes on what the server says outside any request, if it offers a stream for that."""
        with self._listening, suppress(httpx2.HTTPError, RuntimeError):
            while True:
                events = self._events()
                async with self._open("GET", self._headers.common) as response:
                    if not is_stream(response):
                        return
                    await self._read_stream(response, events, None)
                await anyio.sleep(events.retry_seconds)

    async def _post(self, body: bytes, message: Json) -> None:
        patience = Patience()
        try:
            while True:
                async with self._open("POST", self._headers.of(message), body) as response:
                    self._headers.learn_session(response)
                    if response.status_code not in BUSY:
                        if _is_request(message) and not await self._read(response, message["id"]):
                            await self._settle_unanswered(message, response)
                        return
                wait = patience.next_wait(retry_after(response.headers))
                if wait is None:
                    detail = f"The server stayed busy: HTTP {response.status_code}."
                    self._server.outcome.fail(Status.RATE_LIMITED, detail)
                    return
                await self._server.outcome.wait_outside_task(wait)
        except (httpx2.HTTPError, RuntimeError) as error:  # its text could hold a secret URL
            if not self._closed.is_set():
                failed = f"The connection failed: {type(error).__name__}."
                self._server.lose(setup_fault(error) or failed)

    def _open(
        self, method: str, headers: dict[str, str], body: bytes | None = None
    ) -> AbstractAsyncContextManager[httpx2.Response]:
        return redirects.stream(self._client, method, self._url, headers, body)

    def _events(self) -> Events:
        return Events(self._server.recorder.max_reply_bytes)

    async def _read(self, response: httpx2.Response, request_id: Any) -> bool:
        """Returns whether the request is settled, by its reply or by a fault."""
        if is_stream(response):
            events = self._events()
            is_settled = await self._read_stream(response, events, request_id)
            return is_settled or await self._resume(events, request_id)
        body = Buffer(self._server.recorder.max_reply_bytes)
        async for chunk in response.aiter_bytes():
            body.add(chunk)
            if self._server.outcome.failed:
                return True
        return body.size > 0 and await self._pass_on(body.take(), request_id)

    async def _read_stream(
        self, response: httpx2.Response, events: Events, request_id: Any
    ) -> bool:
        try:
            async for chunk in response.aiter_bytes():
                for event in events.feed(chunk):
                    if await self._pass_on(event, request_id) and request_id is not None:
                        return True
                if self._server.outcome.failed:
                    return True
        except httpx2.TransportError:
            if events.last_id is None:
                raise
        return False

    async def _resume(self, before: Events, request_id: Any) -> bool:
        """A server may end a stream early, and have its client ask for the rest."""
        while before.last_id and not self._closed.is_set():
            await anyio.sleep(before.retry_seconds)
            events = self._events()
            events.last_id = before.last_id
            headers = self._headers.common | {"last-event-id": before.last_id.decode("latin-1")}
            async with self._open("GET", headers) as response:
                if not is_stream(response):
                    return False
                if await self._read_stream(response, events, request_id):
                    return True
            before = events
        return False

    async def _pass_on(self, body: Piece, request_id: Any) -> bool:
        """Returns whether this message settles the request."""
        if body.data is None:
            self._server.recorder.record_too_large(body.size)
            return True
        is_settled = False
        for recorded in self._server.recorder.record("server", body.data, request_id):
            if self._server.outcome.failed:
                break
            if recorded.answers:
                self._headers.learn(Reply(recorded.message))
                is_settled = True
            await self._receive(recorded)
        return is_settled or self._server.outcome.failed

    async def _settle_unanswered(self, request: Json, response: httpx2.Response) -> None:
        """The SDKs make an error reply of it, from which a client or a plan may recover."""
        got = f"{request['method']} got HTTP {response.status_code} and no JSON-RPC reply."
        if location := redirects.target(response):
            self._fail(f"{got} It points to {location}. If that is right, make it the url.")
        elif response.status_code in NOT_LET_IN:
            self._fail(f"{got} Give a token in the server's headers: OAuth is not supported.")
        else:
            code = METHOD_NOT_FOUND if response.status_code in NOT_UNDERSTOOD else INTERNAL_ERROR
            error = {"code": code, "message": f"{got} Check the url and headers."}
            reply = compact({"jsonrpc": "2.0", "id": request["id"], "error": error}).encode()
            await self._pass_on(Piece(len(reply), reply), request["id"])

    def _fail(self, detail: str) -> None:
        status = Status.INVALID_REPLY if self._server.recorder.greeted else Status.REFUSED_AT_START
        self._server.outcome.fail(status, detail)


def is_stream(response: httpx2.Response) -> bool:
    return response.is_success and "event-stream" in response.headers.get("content-type", "")


def _is_request(message: Json) -> bool:
    return "id" in message and "method" in message
