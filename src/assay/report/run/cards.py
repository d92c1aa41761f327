"""What the page shows of one comparison, beyond its figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from assay.base.words import change
from assay.judge.grades.format import GradedTrial, Grades
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.pairs import pair_up

MAX_FAILURES = 3


@dataclass(frozen=True)
class Failure:
    """The trials of one arm that failed in one way."""

    first: GradedTrial
    count: int


@dataclass(frozen=True)
class PairLine:
    number: int
    ratio: float | None  # None unless the pair is eligible
    outcome: str


@dataclass(frozen=True)
class Card:
    index: int
    comparison: Comparison
    grades: Grades

    def failures(self) -> list[Failure]:
        """The candidate's come first, and then the commonest."""
        alike: dict[tuple[str, str], list[GradedTrial]] = {}
        for trial in self.grades.trials:
            if trial.counted and not trial.correct:
                how = trial.fault.partition(":")[0]
                alike.setdefault((trial.arm, how), []).append(trial)
        found = [Failure(trials[0], len(trials)) for trials in alike.values()]
        found.sort(key=lambda each: (each.first.arm != self.grades.candidate, -each.count))
        return found[:MAX_FAILURES]

    def stderr_at_stop(self) -> str:
        uncounted = [trial.stderr for trial in self.grades.trials if not trial.counted]
        return "".join(uncounted[-1:])

    def pairs(self) -> list[PairLine]:
        """Those that are not eligible come first."""
        return sorted(self._pairs(), key=lambda line: line.ratio is not None)

    def _pairs(self) -> Iterator[PairLine]:
        excluded = {pair.pair: pair.reason for pair in self.comparison.excluded}
        counted, _ = pair_up(self.grades)
        ratios = {pair.number: pair.ratio(self.comparison.metric) for pair in counted}
        for number in self.grades.by_pair():
            ratio = ratios.get(number)
            if number in excluded:
                yield PairLine(number, None, excluded[number])
            else:
                yield PairLine(number, ratio, change(ratio) if ratio else "no ratio")
