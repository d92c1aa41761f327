"""Decides how often each case is replayed: three times, and more only while that can matter."""

from collections.abc import Mapping

from assay.base.schema import Json
from assay.judge.changes.cost import LARGE_RISE, costlier_cases, costs_of, over_limit
from assay.judge.changes.drift import out_of_step
from assay.judge.changes.record import is_allowed
from assay.judge.grades.format import GradedTrial, Grades
from assay.judge.grades.grader import Grader
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation, Exchange
from assay.measure.trials.pairs import PairRunner
from assay.spec.cohort import Cohort
from assay.spec.metrics import FEWEST_REPEATS


class Case:
    """The replays of one case. They follow each other, so no other case's writes come between."""

    def __init__(self, cohort: Cohort, runner: PairRunner, facts: Json) -> None:
        self._root = cohort.root
        self._most = cohort.pairs
        self._runner = runner
        self._grader = Grader(cohort, facts, code="")
        self._ledger = runner.resume()
        self._calls: dict[str, list[Exchange]] = {}  # by receipt
        self._repeat(FEWEST_REPEATS)

    def settle(self) -> None:
        """Repeats while a difference may be chance: a value can agree three times, and vary."""
        if not (self.differs and self._varies):
            return
        for pairs in range(len(self._ledger.whole_pairs()) + 1, self._most + 1):
            self._repeat(pairs)
            if not self.differs:
                break

    def repeat_in_full(self) -> None:
        self._repeat(self._most)

    @property
    def differs(self) -> bool:
        found = self.grades.changes
        return bool(found and (found.dropped or found.changed or found.unsure or found.broken))

    @property
    def _varies(self) -> bool:
        said: dict[str, set[str]] = {}
        for trial in self.grades.trials:
            replies = [each.reply and each.reply.message for each in self._calls_of(trial)]
            contents = [each and (each.get("result"), each.get("error")) for each in replies]
            said.setdefault(trial.arm, set()).add(repr([trial.status, contents]))
        return any(len(each) > 1 for each in said.values())

    def _repeat(self, pairs: int) -> None:
        self._runner.extend(self._ledger, pairs)
        self.grades = grades = self._grader.grade(self._ledger)
        if not (grades.changes and self._varies):
            return
        found = grades.changes
        told = [*found.dropped, *found.changed, *found.unsure]
        ran = [(t.arm == grades.baseline, self._calls_of(t)) for t in grades.trials if t.counted]
        drifting = [
            each
            for each in out_of_step(ran)
            if not any(is_allowed({one.tool: [one.path]}, each.tool, each.path) for one in told)
        ]
        grades.changes = found.model_copy(update={"unsure": found.unsure + drifting})

    def _calls_of(self, trial: GradedTrial) -> list[Exchange]:
        if trial.receipt not in self._calls:
            folder = self._root / trial.receipt
            self._calls[trial.receipt] = Conversation(folder, store.load(folder)).calls
        return self._calls[trial.receipt]


def unclear_costs(cases: Mapping[str, Grades], max_regression: float) -> list[str]:
    """Returns the cases whose counts move by enough to carry a cost across its limit."""
    best, worst = (
        costs_of({name: _extreme(grades, is_worst) for name, grades in cases.items()})
        for is_worst in (False, True)
    )
    if bool(over_limit(best, max_regression)) != bool(over_limit(worst, max_regression)):
        return [name for name in cases if any(best[c][name] != worst[c][name] for c in best)]
    limit = max(LARGE_RISE, max_regression)
    unclear = costlier_cases(worst, limit).keys() ^ costlier_cases(best, limit).keys()
    return [name for name in cases if name in unclear and len(cases) > 1]


def _extreme(grades: Grades, is_worst: bool) -> Grades:
    """Keeps one trial of each side: those that make the candidate look its worst, or its best."""
    kept = []
    for arm in grades.arms:
        pick = max if is_worst == (arm == grades.candidate) else min
        if trials := [trial for trial in grades.trials if trial.counted and trial.arm == arm]:
            kept.append(pick(trials, key=lambda trial: trial.metrics.get("reply_tokens") or 0))
    return grades.model_copy(update={"trials": kept})
