"""Makes an exploration's calls in one server process, within bounds."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

import anyio

from assay.engine.diff.drafting.explore import UNRECORDED, Calls
from assay.engine.diff.drafting.visits import Visit, is_refusal
from assay.measure.protocol.session import Session
from assay.measure.receipts.format import SCRATCH
from assay.measure.trials.lone_session import LoneSession
from assay.replies.reply import Call, Reply
from assay.spec.cohort import Cohort
from assay.spec.plans.interpreter import Plan

MOST_CALLS = 1000
MOST_SECONDS = 300
CALL_SECONDS = 20
MOST_STARTS = 4
WAITS = (2, 8, 30)  # seconds, for a rate limit that does not say how long it lasts
RATE_LIMIT = re.compile(r"(?i)rate.?limit|too many requests|(http|status|code|error)\W{0,3}429\b")
RETRY_AFTER = re.compile(r"(?i)(?:retry.?after|again in)\W{0,3}(\d{1,6})(?!\d| ?m)")


@dataclass
class Calling:
    calls: Calls
    protocol: str
    cohort: Cohort
    """For its set-up and limits."""
    on_set_up: Callable[[Visit], None]
    on_reply: Callable[[int], None]
    """Is told how many calls have been made."""
    misses: Callable[[], int]
    """Counts the requests so far that a recorded backend had no answer for."""
    made: int = 0
    stopped: str = ""
    """Why the exploration was cut short."""
    _call: Call | None = None
    _is_waiting: bool = False
    _ends: float = field(default_factory=lambda: time.monotonic() + MOST_SECONDS)

    def run(self, start: Callable[[], LoneSession], after: Callable[[], None]) -> None:
        """Starts the server again only when a call has crashed it, or was not answered."""
        for _ in range(MOST_STARTS):
            self._lone = start()
            session = self._lone.run(self)
            after()
            if not self._is_waiting:
                if session.outcome.failed and not self.made:
                    self.stopped = session.outcome.detail
                return
            self._advance(session.outcome.detail)
            if not self._call:
                return
        self.stopped = f"The server crashed or hung {MOST_STARTS} times."

    async def drive(self, session: Session) -> None:
        from assay.measure.protocol.sdk_client import sdk_client  # slow to import

        lone, clock = self._lone, session.outcome.task
        async with sdk_client(session) as client, session.outcome.following_plan():
            await client.greet(self.protocol)
            await client.list_tools()
            plan = Plan(self.cohort.study.setup, self.cohort.context(lone.scratch), False)
            while plan.call and plan.step:
                reply = await client.call(plan.call)
                if plan.step.name and not reply.error and not self.made:
                    shown = Reply(lone.fit_to_show(reply.message))
                    self.on_set_up(Visit(plan.call.tool, {}, shown, set_up_as=plan.step.name))
                plan.advance(reply)
            self._call = self._call or next(self.calls, None)
            waits = iter(WAITS)
            while self._call and self._may_go_on():
                args = json.loads(json.dumps(self._call.args).replace(SCRATCH, lone.scratch))
                self.made += 1
                self._is_waiting = True
                clock.deadline = anyio.current_time() + min(
                    CALL_SECONDS, self.cohort.limits.seconds
                )
                misses = self.misses()
                reply = await client.call(Call(self._call.tool, args))
                clock.deadline = inf
                if is_refusal(reply) and RATE_LIMIT.search(reply.text):
                    self._is_waiting = False
                    await self._back_off(reply, next(waits, inf))
                    continue
                waits = iter(WAITS)
                if self.misses() > misses:  # the reply is to the proxy's refusal
                    self._advance(UNRECORDED)
                elif lone.holds_secret(reply.message):
                    self._advance("Its reply holds a secret, and so cannot be compared.")
                else:
                    self._advance(Reply(lone.fit_to_show(reply.message)))

    async def end(self, session: Session) -> None:
        """The client is in this process, and has ended with the task."""

    def _advance(self, reply: Reply | str) -> None:
        self._is_waiting = False
        try:
            self._call = self.calls.send(reply)
        except StopIteration:
            self._call = None
        self.on_reply(self.made)

    async def _back_off(self, reply: Reply, seconds: float) -> None:
        if (told := RETRY_AFTER.search(reply.text)) and seconds < inf:
            seconds = int(told[1])
        if time.monotonic() + seconds > self._ends:
            self.stopped = "The server's rate limit did not lift."
        else:
            await anyio.sleep(seconds)

    def _may_go_on(self) -> bool:
        if self.made >= MOST_CALLS or time.monotonic() > self._ends:
            self.stopped = f"It may take {MOST_CALLS:,} calls and {MOST_SECONDS} seconds."
        return not self.stopped
