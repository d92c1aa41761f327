"""The verdict rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from assay.verdicts.pairs import Pair, Result
from assay.verdicts.sequence import MIN_VALUES, t_sequence

Verdict = Literal["less_correct", "more_correct", "same", "cheaper", "costlier", "inconclusive"]


@dataclass(frozen=True)
class Rule:
    metric: str
    min_pairs: int
    margin: float = 0.02
    tolerance: float = 0
    require_plan: bool = False


@dataclass(frozen=True)
class Total:
    """One arm, over all its trials."""

    trials: int
    correct: int
    failed: int
    cost: float
    doubt: str | None  # why `cost` is only a lower bound

    @property
    def exact(self) -> bool:
        return self.doubt is None

    @property
    def per_correct(self) -> float:
        return self.cost / self.correct if self.correct else math.inf


def total(results: Sequence[Result], metric: str) -> Total:
    costs = [result.metrics.get(metric) for result in results]
    doubts = (result.lower_bounds.get(metric) for result in results)
    return Total(
        trials=len(results),
        correct=sum(result.correct is True for result in results),
        failed=sum(result.correct is False for result in results),
        cost=math.fsum(cost or 0 for cost in costs),
        doubt=next(filter(None, doubts), "a trial's cost is unknown" if None in costs else None),
    )


class Evidence:
    """What a cohort's pairs show about one metric."""

    def __init__(self, pairs: Sequence[Pair], rule: Rule) -> None:
        self.pairs, self.rule = pairs, rule
        self.baseline = total([pair.baseline for pair in pairs], rule.metric)
        self.candidate = total([pair.candidate for pair in pairs], rule.metric)
        self.eligible = [pair for pair in pairs if not self.exclusion(pair)]
        costs = [self.costs(pair) for pair in self.eligible]
        self.zeros = sum(0 in each for each in costs)
        self.logs = [] if self.zeros else [math.log(c / b) for b, c in costs if b and c]

    def costs(self, pair: Pair) -> tuple[float | None, float | None]:
        metric = self.rule.metric
        return pair.baseline.metrics.get(metric), pair.candidate.metrics.get(metric)

    def exclusion(self, pair: Pair) -> str | None:
        """Why the pair is not eligible."""
        for role, result in (("baseline", pair.baseline), ("candidate", pair.candidate)):
            if not result.correct:
                state = "is ungraded" if result.correct is None else "failed"
                return f"the {role} {state}" + (f" ({result.fault})" if result.fault else "")
            if self.rule.require_plan and not result.plan_followed:
                return f"the {role} did not follow its plan"
            if result.metrics.get(self.rule.metric) is None:
                return f"the {role}'s {self.rule.metric} is unknown"
        return None

    @cached_property
    def methods(self) -> set[str]:
        results = (it for pair in self.pairs for it in (pair.baseline, pair.candidate))
        return {method for it in results if (method := it.methods.get(self.rule.metric))}

    @property
    def ratio(self) -> float | None:
        if not self.logs or len(self.methods) > 1:
            return None
        return math.exp(math.fsum(self.logs) / len(self.logs))

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        bounds = t_sequence(self.logs) if self.ratio else None
        if bounds is None or max(map(abs, bounds)) > 50:  # as good as unbounded
            return None
        return math.exp(bounds[0]), math.exp(bounds[1])

    def verdict(self) -> tuple[Verdict, str]:
        """The first row of the table that matches, and why."""
        baseline, candidate, run = self.baseline, self.candidate, len(self.pairs)
        tally = (
            f"the candidate failed {candidate.failed} of {run} trials, "
            f"and the baseline {baseline.failed}"
        )
        if run >= MIN_VALUES and baseline.correct == candidate.failed == run:
            return "less_correct", tally
        if run >= MIN_VALUES and candidate.correct == baseline.failed == run:
            return "more_correct", tally
        if obstacle := self._obstacle():
            return "inconclusive", obstacle
        assert self.interval
        (low, high), margin = self.interval, self.rule.margin
        safe = candidate.failed - baseline.failed <= self.rule.tolerance * run + 1e-9
        within = 1 - margin - 1e-12 <= low and high <= 1 + margin + 1e-12
        if safe and within and baseline.exact and candidate.exact:
            return "same", f"the interval lies within {100 * margin:g}% of no change"
        if safe and high < 1 and candidate.exact and candidate.per_correct < baseline.per_correct:
            return "cheaper", "the interval lies below 1, and the total per correct answer is lower"
        if low > 1 and baseline.exact and candidate.per_correct > baseline.per_correct:
            return (
                "costlier",
                "the interval lies above 1, and the total per correct answer is higher",
            )
        if not safe:
            return "inconclusive", tally
        for role, arm, matters in (
            ("candidate", candidate, high < 1),
            ("baseline", baseline, low > 1),
        ):
            if not arm.exact and (matters or within):
                return "inconclusive", f"the {role}'s cost is only a lower bound: {arm.doubt}"
        if high < 1 or low > 1:
            return "inconclusive", "the total per correct answer moves the other way"
        return "inconclusive", "the interval holds no change, and is wider than the margin"

    def _obstacle(self) -> str | None:
        """Why nothing can be said of cost yet."""
        run, metric, arms = len(self.pairs), self.rule.metric, (self.baseline, self.candidate)
        if not run:
            return "no pair has run"
        # A grader that breaks only on wrong answers would hide exactly those.
        if ungraded := sum(arm.trials - arm.correct - arm.failed for arm in arms):
            return f"{ungraded} of {2 * run} trials are ungraded"
        if not self.eligible:
            return f"no pair is eligible: in the first, {self.exclusion(self.pairs[0])}"
        if self.zeros:
            return f"{metric} is zero in {self.zeros} of the eligible pairs, so there is no ratio"
        if len(self.methods) > 1:
            return f"{metric} was taken by different methods ({', '.join(sorted(self.methods))})"
        if run < self.rule.min_pairs:
            return f"only {run} of the {self.rule.min_pairs} pairs needed have run"
        if not self.interval:
            return f"{len(self.eligible)} eligible pairs are too few for an interval"
        return None
