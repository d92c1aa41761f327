"""What can stand between the recorder and a client."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.measure.protocol.connection import Connection, Interceptor
from assay.measure.protocol.recorder import Recorded
from assay.measure.receipts.format import SETUP, Status
from assay.replies.reply import Reply
from assay.replies.reshape.apply import apply
from assay.replies.reshape.model import Reshape
from assay.spec.plans.interpreter import Plan


class SetUp(Interceptor):
    """Makes a study's set-up calls on each new connection, outside the task's cost."""

    alters = True

    def __init__(self, new_plan: Callable[[], Plan]) -> None:
        self.named: Json = {}  # the replies that its steps name
        self._new_plan = new_plan
        self._prepared: set[Connection] = set()

    async def before_send(self, line: bytes, connection: Connection) -> None:
        # Every client lists the tools once it is ready, in either protocol revision.
        if connection in self._prepared or b'"tools/list"' not in line:
            return
        self._prepared.add(connection)
        meta = (json.loads(line).get("params") or {}).get("_meta")
        outcome = connection.server.outcome
        began = outcome.now()
        try:
            with connection.server.recorder.outside_task(SETUP):
                await self._follow(connection, meta)
        except AssayError as error:
            await outcome.stop(Status.SETUP_FAILED, f"The set-up failed: {error}")
        outcome.discount(outcome.now() - began)

    async def _follow(self, connection: Connection, meta: Json | None) -> None:
        plan = self._new_plan()
        while call := plan.call:
            reply = await connection.call(call, meta)
            if reply.error:
                raise AssayError(f"{call.tool} answered {reply.text}")
            plan.advance(reply)
        self.named.update(plan.context)


class CatalogView(Interceptor):
    """Gives the client an arm's view of the catalog."""

    alters = True

    def __init__(self, view: Callable[[list[Json]], list[Json]]) -> None:
        self._view = view

    def on_receive(self, recorded: Recorded) -> Json:
        message = recorded.message
        tools = Reply(message).result.get("tools")
        if recorded.answers != "tools/list" or not isinstance(tools, list):
            return message
        if not all(isinstance(tool, dict) for tool in tools):
            return message
        return message | {"result": message["result"] | {"tools": self._view(tools)}}


class Reshaping(Interceptor):
    """Makes an arm's cuts in the replies of its tools."""

    alters = True

    def __init__(self, reshapes: Mapping[str, Reshape]) -> None:
        self._reshapes = reshapes
        self._last = Reply({})

    def on_receive(self, recorded: Recorded) -> Json:
        if recorded.tool is None or recorded.tool not in self._reshapes:
            return recorded.message
        self._last = apply(self._reshapes[recorded.tool], Reply(recorded.message))
        return self._last.message

    def with_data(self, reply: Reply) -> Reply:
        """Gives a plan the data of the reply that was just delivered in another format."""
        if self._last.encoded is None or reply.result != self._last.result:
            return reply
        return replace(reply, encoded=self._last.encoded)


class CallReplies(Interceptor):
    """Lets a scripted model read the reply to the call that it asked a client to make."""

    def __init__(self) -> None:
        self.tool: str | None = None  # the one that replied last
        self._unread: Reply | None = None

    def on_receive(self, recorded: Recorded) -> Json:
        if recorded.answers == "tools/call" and not Reply(recorded.message).is_interim:
            self._unread = Reply(recorded.message)
            self.tool = recorded.tool
        return recorded.message

    def take(self) -> Reply | None:
        """Returns None if the client has made no call since the last reply was taken."""
        reply = self._unread
        self._unread = None
        return reply
