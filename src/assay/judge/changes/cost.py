"""Task cost, summed over the cases. A trial that failed counts for what it cost."""

import statistics
from collections.abc import Mapping, Sequence

from assay.base.schema import Schema
from assay.judge.grades.format import GradedTrial, Grades
from assay.judge.verdicts.bounds import ratio_limit
from assay.spec.metrics import CLIENT_NAMES, task_tokens, task_usd

NOTABLE_RISE = 10.0  # percent, of one case


class Cost(Schema):
    """The projected cost of one case, or of several, through one client."""

    baseline_tokens: float | None = None
    candidate_tokens: float | None = None
    baseline_usd: float | None = None
    candidate_usd: float | None = None
    ratio: float | None = None
    clipped: bool = False
    baseline_clipped: bool = False
    """Whether the client would keep some of a reply from its model, so that more is to pay."""
    candidate_clipped: bool = False

    @property
    def is_fair(self) -> bool:
        """A baseline that alone is clipped looks cheap only because its model sees less."""
        return self.candidate_clipped or not self.baseline_clipped


Costs = Mapping[str, Mapping[str, Cost]]  # by client, then by case


def costs_of(cases: Mapping[str, Grades]) -> Costs:
    return {
        client: {case: _cost(grades, client) for case, grades in cases.items()}
        for client in CLIENT_NAMES
    }


def total(costs: Sequence[Cost]) -> Cost:
    """Adds up the cases whose cost is known on both sides."""
    known = [cost for cost in costs if cost.ratio is not None]
    if not known:
        return Cost()
    before = sum(cost.baseline_usd or 0 for cost in known)
    after = sum(cost.candidate_usd or 0 for cost in known)
    return Cost(
        baseline_tokens=sum(cost.baseline_tokens or 0 for cost in known),
        candidate_tokens=sum(cost.candidate_tokens or 0 for cost in known),
        baseline_usd=round(before, 9),
        candidate_usd=round(after, 9),
        ratio=round(after / before, 9),
        clipped=any(cost.clipped for cost in known),
        baseline_clipped=any(cost.baseline_clipped for cost in known),
        candidate_clipped=any(cost.candidate_clipped for cost in known),
    )


def over_limit(costs: Costs, percent: float) -> dict[str, float]:
    """Returns the ratio of each client whose total rose by more than is allowed."""
    ratios = {
        client: total([cost for cost in cases.values() if cost.is_fair]).ratio or 1
        for client, cases in costs.items()
    }
    return _above(ratios, percent)


def costlier_cases(costs: Costs, percent: float) -> dict[str, float]:
    """Returns the highest ratio of each case that rose a lot."""
    ratios: dict[str, float] = {}
    for cases in costs.values():
        for case, cost in cases.items():
            if cost.ratio and cost.is_fair:
                ratios[case] = max(cost.ratio, ratios.get(case, 0))
    return _above(ratios, max(NOTABLE_RISE, percent))


def _above(ratios: Mapping[str, float], percent: float) -> dict[str, float]:
    """Returns the ratios that rose by more than this, the highest first."""
    ranked = sorted(ratios.items(), key=lambda item: -item[1])
    return {name: ratio for name, ratio in ranked if ratio > ratio_limit(percent)}


def _cost(grades: Grades, client: str) -> Cost:
    baseline, candidate = (
        [trial for trial in grades.trials if trial.counted and trial.arm == arm]
        for arm in grades.arms
    )
    usd = task_usd(client)
    before = _mean(baseline, usd)
    after = _mean(candidate, usd)
    baseline_clipped = any(usd in trial.lower_bounds for trial in baseline)
    candidate_clipped = any(usd in trial.lower_bounds for trial in candidate)
    return Cost(
        baseline_tokens=_mean(baseline, task_tokens(client)),
        candidate_tokens=_mean(candidate, task_tokens(client)),
        baseline_usd=before,
        candidate_usd=after,
        ratio=round(after / before, 9) if before and after is not None else None,
        clipped=baseline_clipped or candidate_clipped,
        baseline_clipped=baseline_clipped,
        candidate_clipped=candidate_clipped,
    )


def _mean(trials: Sequence[GradedTrial], metric: str) -> float | None:
    values = [value for trial in trials if (value := trial.metrics.get(metric)) is not None]
    return statistics.fmean(values) if values and len(values) == len(trials) else None
