"""The model of the `client:` drivers: a script that follows the arm's plan."""

from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass

from assay.base.schema import Json
from assay.measure.models.apis.api import Api, ModelInput, Search, Turn, event_stream
from assay.measure.models.proxy import HttpRequest, HttpResponse, Responder
from assay.measure.protocol.connection import Interceptor
from assay.measure.protocol.interceptors import CallReplies
from assay.measure.protocol.outcome import Outcome
from assay.measure.protocol.recorder import Recorded
from assay.measure.receipts.conversation import tools_in
from assay.measure.receipts.format import Status
from assay.replies.reply import Call, Reply
from assay.spec.plans.interpreter import Plan
from assay.spec.plans.steps import Step, known_tools


class CatalogWatch(Interceptor):
    """Lets a scripted model know which tools its search can find."""

    def __init__(self) -> None:
        self.listed: set[str] = set()
        self.changed = False

    def on_receive(self, recorded: Recorded) -> Json:
        message = recorded.message
        if message.get("method") == "notifications/tools/list_changed":
            self.changed = True
        if recorded.answers == "tools/list":
            self.listed.update(str(tool.get("name")) for tool in tools_in(Reply(message)))
        return message


@dataclass
class Script(Responder):
    api: Api
    spell: Callable[[str, Collection[str]], str]
    """Gives a tool's name as the client offers it."""
    steps: list[Step]
    new_plan: Callable[[], Plan]
    replies: CallReplies
    catalog: CatalogWatch
    outcome: Outcome

    def __post_init__(self) -> None:
        self._plan: Plan | None = None
        self._unfound = list(dict.fromkeys(known_tools(self.steps)))
        self._sought: set[str] = set()
        self._awaits_reply = False

    @property
    def has_more(self) -> bool:
        return self._plan is None or self._plan.call is not None

    @asynccontextmanager
    async def respond(self, request: HttpRequest) -> AsyncIterator[HttpResponse]:
        if request.number is None or request.input is None or request.input.is_aside:
            yield HttpResponse.not_found()
            return
        if not request.input.presentation:
            # Such as a summary of the history, which no script can write.
            detail = "The client asked for something outside the plan."
            await self.outcome.stop(Status.CLIENT_FAILED, detail)
        async with self.outcome.following_plan():
            turn = await self._next_turn(request.input)
        events = self.api.script(turn, request.number, request.input)
        yield HttpResponse.of(200, "text/event-stream", event_stream(events))

    async def _next_turn(self, given: ModelInput) -> Turn:
        must_search = given.presentation != "direct"
        opens_with_template = bool(self.steps) and self.steps[0].tool is None
        if must_search and not given.searched and not opens_with_template:
            return self._search()
        if self._plan is None:
            self._plan = self.new_plan()
        if self._awaits_reply:
            await self._advance(self._plan, given)
        call = self._plan.call
        if call is None:
            return "Done."
        if must_search and call.tool not in self._sought:  # a template has only now named it
            self._unfound.append(call.tool)
            return self._search()
        if must_search and self.catalog.changed and call.tool in self._unfound:
            return self._search()
        self._awaits_reply = True
        return Call(self._offered(call.tool), call.args)

    def _offered(self, tool: str) -> str:
        return self.spell(tool, self.catalog.listed)

    def _search(self) -> Search:
        """Looks for the plan's tools that no search has found yet."""
        wanted = self._unfound
        self._sought.update(wanted)
        self._unfound = [tool for tool in wanted if tool not in self.catalog.listed]
        self.catalog.changed = False
        return Search(list(dict.fromkeys(map(self._offered, wanted))))

    async def _advance(self, plan: Plan, given: ModelInput) -> None:
        """Values come from what the client was delivered, whatever it made of that."""
        assert plan.call
        self._awaits_reply = False
        reply = self.replies.take()
        if reply is None:
            said = given.results[-1] if given.results else ""
            detail = f"The client did not call {plan.call.tool}: {said}"
            await self.outcome.stop(Status.CALL_NOT_MADE, detail)
        if self.replies.tool != plan.call.tool:
            detail = (
                f"This is a limit of the client: it offers {plan.call.tool} and "
                f"{self.replies.tool} under one name. Rename one of them."
            )
            await self.outcome.stop(Status.CLIENT_LIMIT, detail)
        plan.advance(reply)
