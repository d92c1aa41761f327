"""Gives the suite's verdict on the real bills of two sets of transcripts."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.base.words import listed
from assay.judge.against.outcomes import Outcomes, read_outcomes
from assay.judge.against.pairing import TaskRuns, tasks_of
from assay.judge.against.runs import Run, runs_in
from assay.judge.verdicts.criteria import Criteria
from assay.judge.verdicts.pairs import Pair, Result, UncountedPair
from assay.judge.verdicts.runs_needed import (
    TYPICAL_SPREAD,
    normal_scatter,
    rounds_needed,
    scatter_of,
)
from assay.judge.verdicts.suite import CasePairs, Suite, compare_cases
from assay.spec.cohort import Names
from assay.spec.drivers import AgentDriver

CRITERIA = Criteria("cost_usd", AgentDriver.min_pairs, claims_total=True)
SAVINGS = (0.1, 0.2, 0.5)


@dataclass
class Side:
    """Sums over the runs that are in the verdict."""

    cost_usd: float
    calls: Counter[tuple[str, str]]
    parts: dict[str, float]
    models: list[str]
    clients: list[str]
    unanswered: list[str]

    def json(self) -> Json:
        calls = [
            {"server": server or None, "tool": tool, "calls": count}
            for (server, tool), count in sorted(self.calls.items())
        ]
        return vars(self) | {"calls": calls}


@dataclass
class LeftOut:
    run: str
    side: str
    reason: str


@dataclass
class RunsNeeded:
    spread: float
    """That of the median task's repeats, as a standard deviation of log cost."""
    is_measured: bool
    rounds: dict[float, int | None]
    """By the size of a saving: the runs of each task on each side."""


@dataclass
class BeforeAndAfter:
    suite: Suite
    old: Side
    new: Side
    outcomes: Outcomes | None
    ungraded: list[str]
    left_out: list[LeftOut]
    follow_ups: int
    """How many runs came after another question of their session."""
    needed: RunsNeeded

    def json(self) -> Json:
        suite = self.suite
        right = {"old": suite.baseline_correct, "new": suite.candidate_correct}
        return {
            "tasks": suite.cases,
            **suite.model_dump(include={"pairs", "ratio", "low", "high", "verdict", "reason"}),
            "correct": right if self.outcomes else None,
            "ungraded": self.ungraded,
            "old": self.old.json(),
            "new": self.new.json(),
            "left_out": [asdict(one) for one in self.left_out],
            "spread": self.needed.spread,
            "spread_is_measured": self.needed.is_measured,
            "runs_needed": [
                {"saving": saving, "pairs": rounds and rounds * suite.cases}
                for saving, rounds in self.needed.rounds.items()
            ],
        }


def compare_use(
    old: Sequence[Path], new: Sequence[Path], table: Path | None = None
) -> BeforeAndAfter:
    baseline = {file.resolve() for file in old}
    if both := sorted(str(file) for file in new if file.resolve() in baseline):
        raise AssayError(
            f"Both sides have {listed(both)}. Name the new runs before --against, and the old "
            "ones after it."
        )
    tasks = tasks_of(runs_in(old), runs_in(new))
    paired = [task for task in map(_billed, tasks) if task.old and task.new]
    if not paired:
        raise AssayError(_why_nothing_pairs(tasks))
    outcomes = read_outcomes(table, tasks) if table else None

    def result(run: Run) -> Result:
        correct = outcomes.correct.get(run) if outcomes else True
        return Result(correct, {CRITERIA.metric: run.usd}, fault=run.label)

    suite = compare_cases([_case(task, result) for task in tasks], CRITERIA).suite
    assert suite
    rounds = suite.pairs // suite.cases
    before = [run for task in paired for run in task.old[:rounds]]
    after = [run for task in paired for run in task.new[:rounds]]
    runs = [
        run for task in paired for pair in zip(task.old, task.new, strict=False) for run in pair
    ]
    return BeforeAndAfter(
        suite,
        _side(before),
        _side(after),
        outcomes,
        ungraded=[run.label for run in runs if result(run).correct is None],
        left_out=list(_left_out(tasks, {*before, *after})),
        follow_ups=sum(run.place > 1 for run in (*before, *after)),
        needed=_needed(paired),
    )


def _billed(task: TaskRuns) -> TaskRuns:
    return TaskRuns(task.name, *([run for run in side if run.usd] for side in (task.old, task.new)))


def _case(task: TaskRuns, result: Callable[[Run], Result]) -> CasePairs:
    """A run with no bill or no partner is in no total, but a wrong answer of it still counts."""
    billed = _billed(task)
    count = min(len(billed.old), len(billed.new))
    old, new = billed.old[:count], billed.new[:count]
    pairs = [Pair(n + 1, result(old[n]), result(new[n])) for n in range(count)]
    rest = zip_longest(
        (result(run) for run in task.old if run not in old),
        (result(run) for run in task.new if run not in new),
    )
    uncounted = [UncountedPair("?", "it has no bill or no partner", *two) for two in rest]
    names = Names(study="use", case=task.name, driver="external", baseline="old", candidate="new")
    return CasePairs(names, pairs, uncounted)


def _side(runs: Sequence[Run]) -> Side:
    parts: dict[str, float] = {}
    for run in runs:
        for part, usd in run.parts.items():
            parts[part] = parts.get(part, 0) + usd
    return Side(
        cost_usd=round(sum(_costs(runs)), 9),
        calls=sum((run.calls for run in runs), Counter()),
        parts={part: round(usd, 9) for part, usd in parts.items()},
        models=sorted({model for run in runs for model in run.models}),
        clients=sorted({run.client for run in runs if run.client}),
        unanswered=[run.label for run in runs if not run.is_answered],
    )


def _costs(runs: Sequence[Run]) -> list[float]:
    return [run.usd for run in runs if run.usd]


def _left_out(tasks: Sequence[TaskRuns], counted: set[Run]) -> Iterator[LeftOut]:
    for task in tasks:
        for side, runs, others in (("new", task.new, task.old), ("old", task.old, task.new)):
            if not others:
                reason = "the other side lacks its task"
            elif not _costs(others):
                reason = "the other side has no bill for its task"
            else:
                reason = "not every task has that many billed runs on both sides"
            for run in runs:
                if run not in counted:
                    yield LeftOut(run.label, side, run.why_unbilled or reason)


def _needed(tasks: Sequence[TaskRuns]) -> RunsNeeded:
    own = [scatter_of([_costs(task.old), _costs(task.new)]) for task in tasks]
    known = [float(scatter.std()) for scatter in own if scatter is not None]
    usual = statistics.median(known) if known else TYPICAL_SPREAD
    scatters = [normal_scatter(usual) if scatter is None else scatter for scatter in own]
    costs = [statistics.fmean(_costs(task.old)) for task in tasks]
    rounds = {saving: rounds_needed(saving, costs, scatters, CRITERIA) for saving in SAVINGS}
    return RunsNeeded(usual, bool(known), rounds)


def _why_nothing_pairs(tasks: Sequence[TaskRuns]) -> str:
    shared = [task for task in tasks if task.old and task.new]
    if unbilled := [run for task in shared for run in (*task.new, *task.old) if not run.usd]:
        return (
            f"No task has a known bill on both sides. For {unbilled[0].label}, "
            f"{unbilled[0].why_unbilled}. Name the transcripts that a client wrote."
        )
    old = listed([repr(task.name[:60]) for task in tasks if task.old])
    new = listed([repr(task.name[:60]) for task in tasks if task.new])
    return (
        f"No task is on both sides: the new runs have {new}, and the old ones {old}. Ask the same "
        "questions on both. Files that hold no question pair by name, as old/TASK/run1.jsonl "
        "does with new/TASK/run1.jsonl."
    )
