"""Makes one call, in a session that is no trial."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.measure.protocol.sdk_client import sdk_client
from assay.measure.protocol.session import Session
from assay.measure.trials.lone_session import LoneSession, prepare
from assay.replies.reply import Call, Reply
from assay.spec.cohort import Cohort
from assay.spec.config import Server

STDERR_LINES = 20

Choose = Callable[[list[Json]], Call]  # is given the catalog, and may raise an AssayError


@dataclass(frozen=True)
class Answered:
    """A call and its reply, with secrets masked."""

    tools: list[Json]
    call: Call
    reply: Reply
    stderr: str

    def failure(self) -> AssayError:
        """Returns the error for a reply that is one."""
        words = self.reply.text or self.reply.structured_json
        return AssayError(_with_stderr(f"{self.call.tool} failed: {words}", self.stderr))


@dataclass
class OneCall:
    protocol: str
    choose: Choose
    tools: list[Json] = field(default_factory=list)
    call: Call | None = None
    reply: Reply | None = None
    refusal: AssayError | None = None

    async def drive(self, session: Session) -> None:
        async with sdk_client(session) as client:
            await client.greet(self.protocol)
            self.tools = await client.list_tools()
            try:
                self.call = self.choose(self.tools)
            except AssayError as refusal:
                self.refusal = refusal  # raised later, so that the server ends in the usual way
            else:
                self.reply = await client.call(self.call)

    async def end(self, session: Session) -> None:
        """The client is in this process, and has ended with the task."""


def call_once(
    root: Path, name: str, server: Server, cohorts: Iterable[Cohort], choose: Choose
) -> Answered:
    lone = LoneSession(root, server, *prepare(root, name, server, cohorts))
    caller = OneCall(server.protocol, choose)
    session = lone.run(caller)
    if caller.refusal:
        raise AssayError(lone.fit_to_show(str(caller.refusal)))
    if caller.call is None or caller.reply is None:
        lack = "The server gave no reply" if caller.call else "The call was not made"
        message = f"{lack}. {session.outcome.detail}"
        raise AssayError(_with_stderr(message, session.stderr, said=session.outcome.detail))
    return Answered(
        tools=lone.fit_to_show(caller.tools),
        call=Call(caller.call.tool, lone.fit_to_show(caller.call.args)),
        reply=Reply(lone.fit_to_show(caller.reply.message)),
        stderr=session.stderr,
    )


def _with_stderr(message: str, stderr: str, said: str = "") -> str:
    """Adds the end of the server's log, unless that has been `said`."""
    if stderr.strip() in said:
        return message
    lines = stderr.strip().splitlines()[-STDERR_LINES:]
    return "\n".join([message, "The end of its stderr:", *(f"  {line}" for line in lines)])
