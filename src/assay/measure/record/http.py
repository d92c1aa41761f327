"""Bridges a stdio client to a Streamable HTTP server.

A trial's transport ends at the first fault. This one answers the request with an error and goes
on, since a user's work depends on it.
"""

import json
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import anyio
import httpx2
from anyio.abc import TaskGroup
from anyio.to_thread import run_sync
from mcp_types import INTERNAL_ERROR

from assay.base.json_lines import UNREADABLE
from assay.base.schema import Json
from assay.measure.protocol import redirects
from assay.measure.protocol.framing import Events, Lines
from assay.measure.protocol.http import is_stream
from assay.measure.protocol.http_headers import Headers
from assay.measure.protocol.network import http_client
from assay.measure.record.stdio import CHUNK_BYTES, write_all
from assay.measure.record.writer import Writer
from assay.replies.reply import Reply

ANY_SIZE = sys.maxsize  # the client decides what is too large for it
LAST_REPLY_SECONDS = 30  # after the client's input has ended
REOPEN_SECONDS = 1


class Bridge:
    def __init__(self, url: httpx2.URL, headers: dict[str, str], writer: Writer) -> None:
        self._url = url
        self._headers = Headers(headers)
        self._writer = writer
        self._client = http_client(url)
        self._stdout = anyio.Lock()

    async def run(self) -> None:
        async with self._client:
            async with anyio.create_task_group() as self._background:
                self._background.start_soon(self._end_on_signal)
                async with anyio.create_task_group() as requests:
                    await self._follow_client(requests)
                    requests.cancel_scope.deadline = anyio.current_time() + LAST_REPLY_SECONDS
                self._background.cancel_scope.cancel()
            if self._headers.has_session:
                with suppress(httpx2.HTTPError):
                    await self._client.delete(self._url, headers=self._headers.common, timeout=2)

    async def _end_on_signal(self) -> None:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
            await anext(signals)
        self._background.cancel_scope.cancel()

    async def _follow_client(self, requests: TaskGroup) -> None:
        lines = Lines(ANY_SIZE)
        while chunk := await _read_stdin():
            self._writer.add("client", chunk)
            for line in lines.feed(chunk):
                await self._send(line.data, requests)
        self._writer.add("client", b"")
        await self._send(lines.take().data, requests)

    async def _send(self, line: bytes | None, requests: TaskGroup) -> None:
        if not line or line.isspace():
            return
        messages = _messages_in(line)
        methods = [message.get("method") for message in messages]
        ids = [message["id"] for message in messages if "id" in message and "method" in message]
        if ids and "initialize" not in methods:  # which names the session for all that follow
            requests.start_soon(self._post, line, messages, ids)
        else:
            await self._post(line, messages, ids)
        if "notifications/initialized" in methods:
            self._background.start_soon(self._follow_server)

    async def _post(self, line: bytes, messages: list[Json], unanswered: list[Any]) -> None:
        headers = self._headers.common
        with suppress(*UNREADABLE):  # it is for the server to refuse a malformed message
            headers = self._headers.of(messages[0])
        body = line.rstrip(b"\r\n")
        try:
            async with redirects.stream(self._client, "POST", self._url, headers, body) as response:
                self._headers.learn_session(response)
                error = _error(self._why_unanswered(response))
                async for data in _bodies(response):
                    error = await self._pass_on(data, unanswered) or error
                    if not unanswered:
                        break
        except httpx2.HTTPError as failure:  # its text could hold a secret URL
            error = _error(f"The connection failed: {type(failure).__name__}. Check the url.")
        for id_ in unanswered:
            await self._deliver(json.dumps({"jsonrpc": "2.0", "id": id_, "error": error}).encode())

    def _why_unanswered(self, response: httpx2.Response) -> str:
        if response.status_code == httpx2.codes.NOT_FOUND and self._headers.has_session:
            return "The server has ended the session. Reconnect to it."
        return f"Got HTTP {response.status_code} and no JSON-RPC reply. Check the url and headers."

    async def _follow_server(self) -> None:
        """Passes on what the server says outside any request, if it offers a stream for that."""
        while True:
            with suppress(httpx2.HTTPError):
                headers = self._headers.common
                async with redirects.stream(
                    self._client, "GET", self._url, headers, None
                ) as response:
                    if not is_stream(response):
                        return
                    async for data in _bodies(response):
                        await self._pass_on(data, [])
            await anyio.sleep(REOPEN_SECONDS)

    async def _pass_on(self, data: bytes, unanswered: list[Any]) -> Any:
        """Delivers a body. If it only holds an error under no request's id, returns that."""
        is_for_client, stray_error = False, None
        for message in _messages_in(data):
            if "method" in message:
                is_for_client = True
            elif "id" in message and message["id"] in unanswered:
                is_for_client = True
                unanswered.remove(message["id"])
                with suppress(*UNREADABLE):
                    self._headers.learn(Reply(message))
            elif "jsonrpc" in message:
                stray_error = message.get("error")
        if is_for_client:
            await self._deliver(data)
        return stray_error

    async def _deliver(self, data: bytes) -> None:
        # In JSON, a raw line break can only be white space.
        line = data.strip().replace(b"\r", b" ").replace(b"\n", b" ") + b"\n"
        async with self._stdout:
            self._writer.add("server", line)
            try:
                await run_sync(write_all, 1, line, abandon_on_cancel=True)
            except OSError:  # the client has gone
                self._background.cancel_scope.cancel()


async def _read_stdin() -> bytes:
    """Waits in the event loop, since a thread that is still reading would hold up the exit."""
    with suppress(PermissionError):  # a plain file cannot be waited for, and need not be
        await anyio.wait_readable(0)
    return os.read(0, CHUNK_BYTES)


def _error(message: str) -> Json:
    return {"code": INTERNAL_ERROR, "message": f"assay record: {message}"}


def _messages_in(data: bytes) -> list[Json]:
    """Returns a frame's message, or those of its batch."""
    try:
        frame = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return []
    batch = frame if isinstance(frame, list) else [frame]
    return [message for message in batch if isinstance(message, dict)]


async def _bodies(response: httpx2.Response) -> AsyncIterator[bytes]:
    if not is_stream(response):
        yield await response.aread()
        return
    events = Events(ANY_SIZE)
    async for chunk in response.aiter_bytes():
        for event in events.feed(chunk):
            yield event.data or b""
