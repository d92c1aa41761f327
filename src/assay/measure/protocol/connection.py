"""A client's connection to the server: a transport, and the chain of interceptors after it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

import anyio
from anyio.abc import ObjectSendStream

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.measure.protocol.recorder import Recorded
from assay.measure.protocol.stdio import StdioTransport
from assay.measure.protocol.transport import ServerSide, Transport
from assay.measure.supervisor.pipes import Pipe
from assay.replies.reply import Call, Reply, compact

OWN_ID = "assay-setup-"  # starts the id of each call that is not the client's
MAX_INTERIM_REPLIES = 10  # to one call, as in the official SDKs

Deliver = Callable[[Json], Awaitable[None]]


class Interceptor:
    """Stands between the recorder and the client. This one lets everything pass."""

    alters = False
    """Whether the client may get anything but the server's own bytes."""

    async def before_send(self, line: bytes, connection: "Connection") -> None:
        """Runs before a line from the client goes to the server."""

    def on_receive(self, recorded: Recorded) -> Json:
        """Returns the message to deliver."""
        return recorded.message


class Connection:
    def __init__(
        self,
        server: ServerSide,
        interceptors: Sequence[Interceptor],
        deliver: Deliver,
        through: Pipe | None,
    ) -> None:
        """If nothing alters them, a stdio server's bytes go straight `through` to the client."""
        self.server = server
        self._interceptors = interceptors
        self._deliver = deliver
        self._own_calls = 0
        self._waiting: dict[str, ObjectSendStream[Reply]] = {}
        altered = any(interceptor.alters for interceptor in interceptors)
        self._through = None if altered or server.endpoint.url else through
        self._transport = self._make_transport()

    async def start(self) -> None:
        await self._transport.start()

    async def send(self, line: bytes) -> None:
        """Passes on a line from the client."""
        for interceptor in self._interceptors:
            await interceptor.before_send(line, self)
        await self._transport.send(line)

    async def call(self, call: Call, meta: Json | None) -> Reply:
        """Makes a call that the client does not see. `meta` is that of the client's requests."""
        params: Json = {"name": call.tool, "arguments": call.args}
        if meta:
            params["_meta"] = meta
        for _ in range(MAX_INTERIM_REPLIES):
            reply = await self._ask(params)
            if not reply.is_interim:
                return reply
            if reply.result.get("inputRequests"):
                break
            params["requestState"] = reply.result.get("requestState")
        raise AssayError(f"{call.tool} asks for input, which nobody can give in a trial.")

    async def _ask(self, params: Json) -> Reply:
        self._own_calls += 1
        call_id = f"{OWN_ID}{self._own_calls}"
        request = {"jsonrpc": "2.0", "id": call_id, "method": "tools/call", "params": params}
        answer, reply = anyio.create_memory_object_stream[Reply](1)
        with answer, reply:
            self._waiting[call_id] = answer
            try:
                await self._transport.send(compact(request).encode() + b"\n")
                return await reply.receive()
            finally:
                del self._waiting[call_id]

    def close(self) -> None:
        self._transport.close()

    def _make_transport(self) -> Transport:
        if not self.server.endpoint.url:
            return StdioTransport(self.server, self._receive, self._through)
        from assay.measure.protocol.http import HttpTransport  # slow to import

        return HttpTransport(self.server, self._receive)

    async def _receive(self, recorded: Recorded) -> None:
        sent = recorded.message
        if recorded.answers and (waiting := self._waiting.get(str(sent["id"]))):
            await waiting.send(Reply(sent))
            return
        for interceptor in self._interceptors:
            recorded = replace(recorded, message=interceptor.on_receive(recorded))
        if recorded.message is not sent:
            self.server.recorder.record_edit(recorded.frame, recorded.message)
        if not self._through:
            await self._deliver(recorded.message)
