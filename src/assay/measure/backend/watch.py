"""Follows which side, case and call each request belongs to."""

import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from assay.measure.backend.answers import Asked, Replayer, Visit
from assay.measure.backend.har import Exchange
from assay.measure.backend.messages import Request, Response
from assay.measure.backend.recordings import AT_START, Recordings, file_of
from assay.measure.backend.sockets import Bypass
from assay.measure.protocol.detour import Detour
from assay.measure.supervisor.supervisor import Launch
from assay.measure.trials.observer import Observer
from assay.replies.reply import Call, Reply

LOOK_SECONDS = 0.1  # between looks at the sockets of a call that is slow


@dataclass(frozen=True)
class Answered:
    tool: str
    reply: Reply
    asked: list[Asked]


@dataclass
class Run:
    """One repeat of a case on one side."""

    visit: Visit
    repeat: int
    calls: list[Answered] = field(default_factory=list)
    misses: list[Asked] = field(default_factory=list)
    """Its own, and those of its process that it may depend on."""
    bypasses: set[Bypass] = field(default_factory=set)
    is_silent: bool = False
    """Whether it asked nothing, and its process none of what the case is known to ask."""


@dataclass
class Process:
    start: Visit
    asked: set[Exchange | None] = field(default_factory=set)
    bypasses: set[Bypass] = field(default_factory=set)
    kept_misses: list[Asked] = field(default_factory=list)
    """Those whose refusal it may have cached for later cases."""
    missed: dict[str, set[str]] = field(default_factory=dict)
    """The cases in which each request was a miss."""


class Watch(Observer, Detour):
    """Outside the processes that it is told of, requests are those of drafting."""

    def __init__(
        self,
        answers: Replayer,
        reroute: Callable[[Launch], Launch],
        bypasses: Callable[[str], set[Bypass]],
    ) -> None:
        """`bypasses` takes a server's HOME."""
        self._reroute = reroute
        self._bypasses = bypasses
        self._lock = threading.Lock()  # one request at a time, which also spares the real backend
        self._home = ""
        self._run: Run | None = None
        self._call_from = 0
        self._answered = threading.Event()
        self.writing: Collection[str] = ()
        """The cases that call a tool which is not marked read-only."""
        self.start_over(answers)

    def start_over(self, answers: Replayer) -> None:
        self._answers = answers
        self._known: dict[str, set[Exchange]] = {}  # what each case has asked
        self._missed: dict[tuple[str, str], set[str]] = {}  # as `Process.missed`, by side
        self.runs: dict[str, dict[str, list[Run]]] = {}
        """By case and side."""
        self.process = Process(Visit("", None))
        """The last to start."""
        self.at_start: list[Asked] = []
        """What the processes asked outside their cases."""
        self.draft()

    @property
    def recordings(self) -> Recordings:
        return self._answers.recordings

    def draft(self, file: str | None = None) -> None:
        self._visit = Visit("", file)

    def misses(self) -> int:
        with self._lock:
            return len(self._visit.misses)

    def answer(self, request: Request) -> Response:
        with self._lock:
            visit = self._visit
            response = self._answers.answer(request, visit)
            self.process.asked.add(visit.asked[-1].exchange)
            return response

    def launch(self, launch: Launch) -> Launch:
        self._home = launch.env["HOME"]
        return self._reroute(launch)

    def server_starts(self, arm: str) -> None:
        time.sleep(max(0, self._answers.clock_moves_at - time.time()))
        self._visit = Visit(arm, AT_START)
        self._answers.begin(self._visit)
        self.process = Process(self._visit)

    def case_begins(self, arm: str, case: str, repeat: int) -> None:
        self._run = Run(Visit(arm, file_of(case), case in self.writing), repeat)
        self._answers.begin(self._run.visit)
        runs = self.runs.setdefault(case, {}).setdefault(arm, [])
        runs[:] = [*(each for each in runs if each.repeat < repeat), self._run]

    def call_begins(self) -> None:
        if self._run:
            self._visit = self._run.visit
            self._call_from = len(self._visit.asked)
            if self._run.repeat == 1:  # looking is slow, and a client is the same each time
                self._answered = answered = threading.Event()
                threading.Thread(target=self._look_until, args=(answered,), daemon=True).start()

    def _look_until(self, answered: threading.Event) -> None:
        process, home = self.process, self._home
        while not answered.wait(LOOK_SECONDS):
            process.bypasses.update(self._bypasses(home))

    def call_ended(self, call: Call, reply: Reply) -> None:
        self._answered.set()
        if run := self._run:
            asked = run.visit.asked[self._call_from :]
            run.calls.append(Answered(call.tool, reply, asked))
            if run.repeat == 1:
                self.process.bypasses.update(self._bypasses(self._home))

    def case_ended(self, arm: str, case: str, repeat: int) -> bool:
        assert self._run
        self._answered.set()
        with self._lock:
            run, process, self._run = self._run, self.process, None
            self._visit = process.start
        for miss in run.visit.misses:
            process.missed.setdefault(miss.key.id, set()).add(case)
            # It follows whichever case comes first, so the server asks it once for all.
            if case not in self._missed.get((arm, miss.key.id), {case}):
                process.kept_misses.append(miss)
        known = self._known.setdefault(case, set())
        known.update(run.visit.turns, self.recordings.of(file_of(case)))
        run.is_silent = bool(known and not run.visit.asked and known.isdisjoint(process.asked))
        run.misses = [*process.start.misses, *run.visit.misses, *process.kept_misses]
        run.bypasses = set(process.bypasses)
        # Earlier cases may have caused any of these. With nothing recorded, they have not.
        may_be_a_hit = self.recordings.exchanges and not process.start.misses
        return bool(run.is_silent or run.bypasses or (run.misses and may_be_a_hit))

    def server_ended(self, arm: str) -> None:
        self.at_start += self.process.start.asked
        for key, cases in self.process.missed.items():
            self._missed.setdefault((arm, key), cases)
        self.draft()
