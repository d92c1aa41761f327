"""Each call of a diff with what both sides answered, and the index that finds them again."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, zip_longest
from pathlib import Path

from assay.base.paths import RESULTS
from assay.base.schema import Json, Schema, Text
from assay.judge.changes.playback import Playback
from assay.judge.changes.steps import attempts_at
from assay.judge.findings import mark_of
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation
from assay.tasks.receipt import task_of
from assay.tasks.task import ToolUse

INDEX = RESULTS / "calls.json"
SERVER = ""  # stands for a tool's name, in an edit of the server as a whole


class Entry(Schema):
    """Where the receipts hold a call. Each pair is the base's, then the branch's."""

    case: Text
    number: int
    """Its turn in the case, from 1."""
    tool: Text
    receipts: tuple[str, str]
    positions: tuple[list[int], list[int]]
    """Among a trial's calls: none if it made no such call, and several for pages."""
    differs: bool
    varies: bool
    """Whether the base's own repeats differ."""

    @property
    def anchor(self) -> str:
        return f"call-{mark_of(self.case)}-{self.number}"

    def command(self, *flags: str) -> str:
        dashes = ["--"] * self.case.startswith("-")
        return shlex.join(["assay", "show", *flags, *dashes, self.case, str(self.number)])


class Index(Schema):
    base: Text
    head: Text
    calls: list[Entry]


@dataclass(frozen=True)
class Answered:
    entry: Entry
    before: Sequence[ToolUse]
    after: Sequence[ToolUse]

    @classmethod
    def load(cls, root: Path, entry: Entry) -> "Answered":
        sides = []
        for receipt, positions in zip(entry.receipts, entry.positions, strict=True):
            uses = task_of(Conversation(root / receipt, store.load(root / receipt))).uses
            sides.append([uses[at] for at in positions])
        return cls(entry, *sides)


@dataclass(frozen=True)
class Repeats:
    """The trials of one case, in pairs."""

    case: str
    root: Path
    pairs: Sequence[tuple[Playback, Playback]]

    @cached_property
    def shown(self) -> tuple[Playback, Playback]:
        """The first pair, unless the branch did worse in another."""
        return max(self.pairs, key=lambda pair: _failures(pair[1]) - _failures(pair[0]))

    def calls(self) -> Iterator[Answered]:
        old, new = (str(it.conversation.folder.relative_to(self.root)) for it in self.shown)
        places = [{id(use): at for at, use in enumerate(it.task.uses)} for it in self.shown]
        repeats = dict.fromkeys(base for base, _ in self.pairs)
        numbers = count(1)
        for step in sorted({step for trial in self.shown for step in trial.steps}):
            first, *others = (_said(trial.steps.get(step, [])) for trial in repeats)
            for before, after in self._paired(step):
                entry = Entry(
                    case=self.case,
                    number=next(numbers),
                    tool=(before or after)[0].call.tool,
                    receipts=(old, new),
                    positions=(
                        [places[0][id(use)] for use in before],
                        [places[1][id(use)] for use in after],
                    ),
                    differs=_said(before) != _said(after),
                    varies=any(other != first for other in others),
                )
                yield Answered(entry, before, after)

    def _paired(self, step: int) -> Iterator[tuple[list[ToolUse], list[ToolUse]]]:
        """Pairs the calls as they were judged. Those that only the branch made come last."""
        base, head = self.shown
        plan, wanted = base.assigned.arm.plan, base.steps.get(step, [])
        paged = step < len(plan) and plan[step].pages is not None
        old, new = ([it.calls for it in attempts_at(t, step, paged, wanted)] for t in self.shown)
        taken = {id(use) for calls in new for use in calls}
        new += [[use] for use in head.steps.get(step, []) if id(use) not in taken]
        return ((before or [], after) for before, after in zip_longest(old, new))


def catalogs_of(cases: Sequence[Repeats]) -> tuple[Json, Json]:
    """Returns what each side offers, by the name of the tool."""
    sides: tuple[Json, Json] = ({}, {})
    for case in cases:
        for side, trial in zip(sides, case.shown, strict=True):
            side.update(trial.tools)
    for side, trial in zip(sides, cases[0].shown if cases else (), strict=False):
        told = trial.conversation
        side[SERVER] = {"instructions": told.instructions, "capabilities": told.capabilities}
    return sides


def _failures(trial: Playback) -> int:
    return (not trial.completed) + sum(not use.reply or use.reply.error for use in trial.task.uses)


def _said(uses: Sequence[ToolUse]) -> list[object]:
    """The structured copy is taken as text, in which 1 is not true."""
    replies = (use.reply for use in uses)
    return [it and (it.error, it.text, it.blocks, it.structured_json) for it in replies]
