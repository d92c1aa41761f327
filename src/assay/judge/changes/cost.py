"""Task cost, summed over the cases. A trial that failed counts for what it cost."""

import statistics
from collections.abc import Mapping, Sequence

from pydantic import Field

from assay.base.schema import Schema
from assay.judge.changes.record import Changes
from assay.judge.grades.format import GradedTrial, Grades
from assay.judge.verdicts.bounds import ratio_limit
from assay.spec.metrics import CLIENT_NAMES, task_tokens, task_usd

NOTABLE_RISE = 10.0  # percent, of one case
LARGE_RISE = 25.0
SPLIT = "the branch splits its data over the two copies of a reply, and a client takes only one"


class Cost(Schema):
    """The projected cost of one case, or of several, through one client."""

    baseline_tokens: float | None = None
    candidate_tokens: float | None = None
    baseline_usd: float | None = None
    candidate_usd: float | None = None
    ratio: float | None = None
    """Null if a side is unknown, or both are only lower bounds."""
    clipped: bool = False
    baseline_clipped: bool = False
    """Whether the client would keep some of a reply from its model, so that more is to pay."""
    candidate_clipped: bool = False
    why_at_least: str = Field(default="", exclude=True)
    in_place_of_ratio: float | None = Field(default=None, exclude=True)
    """Where the dollars do not show what the branch did to the cost, the tokens that it sends."""

    @property
    def rise(self) -> float | None:
        """The ratio that is held to the limits."""
        return self.in_place_of_ratio or self.ratio


Costs = Mapping[str, Mapping[str, Cost]]  # by client, then by case


def costs_of(cases: Mapping[str, Grades]) -> Costs:
    return {
        client: {case: _cost(grades, client) for case, grades in cases.items()}
        for client in CLIENT_NAMES
    }


def total(costs: Sequence[Cost]) -> Cost:
    """Adds up the cases that have a ratio or, if none has, the lower bounds."""
    priced = [cost for cost in costs if cost.baseline_usd and cost.candidate_usd is not None]
    known = [cost for cost in priced if cost.ratio is not None] or priced
    if not known:
        return Cost()
    before = sum(cost.baseline_usd or 0 for cost in known)
    after = sum(cost.candidate_usd or 0 for cost in known)
    return Cost(
        baseline_tokens=sum(cost.baseline_tokens or 0 for cost in known),
        candidate_tokens=sum(cost.candidate_tokens or 0 for cost in known),
        baseline_usd=round(before, 9),
        candidate_usd=round(after, 9),
        ratio=None if known[0].ratio is None else round(after / before, 9),
        clipped=any(cost.clipped for cost in known),
        baseline_clipped=any(cost.baseline_clipped for cost in known),
        candidate_clipped=any(cost.candidate_clipped for cost in known),
    )


def over_limit(costs: Costs, percent: float) -> dict[str, float]:
    """Returns the ratio of each client whose total rose by more than is allowed."""
    ratios = {}
    for client, cases in costs.items():
        if known := [cost for cost in cases.values() if cost.rise]:
            dearest = max(cost.baseline_usd or 0 for cost in known) or 1
            weights = [cost.baseline_usd or dearest for cost in known]
            ratios[client] = round(statistics.fmean([c.rise or 1 for c in known], weights), 9)
    return _above(ratios, percent)


def costlier_cases(costs: Costs, percent: float) -> dict[str, float]:
    """Returns the highest ratio of each case that rose a lot."""
    ratios: dict[str, float] = {}
    for cases in costs.values():
        for case, cost in cases.items():
            ratios[case] = max(cost.rise or 0, ratios.get(case, 0))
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
    old_bound, new_bound = (
        next((trial.lower_bounds[usd] for trial in side if usd in trial.lower_bounds), "")
        for side in (baseline, candidate)
    )
    ratio = round(after / before, 9) if before and after is not None else None
    if _splits(candidate) and not _splits(baseline):
        new_bound, ratio = new_bound or SPLIT, None
    by_tokens = None
    if grades.changes and grades.changes.fixed:
        by_tokens = _by_tokens(baseline, candidate, client, _owed_to_fixes(grades.changes))
    elif old_bound or ratio is None:
        by_tokens = _by_tokens(baseline, candidate, client)
    return Cost(
        baseline_tokens=_mean(baseline, task_tokens(client)),
        candidate_tokens=_mean(candidate, task_tokens(client)),
        baseline_usd=before,
        candidate_usd=after,
        ratio=None if old_bound and new_bound else ratio,
        clipped=bool(old_bound or new_bound),
        baseline_clipped=bool(old_bound),
        candidate_clipped=bool(new_bound),
        why_at_least=old_bound or new_bound,
        in_place_of_ratio=by_tokens,
    )


def _splits(trials: Sequence[GradedTrial]) -> bool:
    return any(trial.split_tokens for trial in trials)


def _owed_to_fixes(changes: Changes) -> int:
    """An error is cheap, so a fixed call's reply is no rise. Nor are the calls that it leads to."""
    fixed = {call.tool for call in changes.fixed}
    sizes = changes.reply_tokens.items()
    return sum(it.after - it.before for tool, it in sizes if tool in fixed or it.more_calls > 0)


def _by_tokens(
    baseline: Sequence[GradedTrial], candidate: Sequence[GradedTrial], client: str, excused: int = 0
) -> float | None:
    """Sets the change in what the server sends against the task, or against that if it is more."""
    sent = "catalog_tokens", "reply_tokens"
    before, after = ([_mean(side, metric) for metric in sent] for side in (baseline, candidate))
    if None in (*before, *after):
        return None
    old, new = sum(filter(None, before)), sum(filter(None, after))
    return 1 + (new - excused - old) / max(old, _mean(baseline, task_tokens(client)) or 0, 1)


def _mean(trials: Sequence[GradedTrial], metric: str) -> float | None:
    values = [value for trial in trials if (value := trial.metrics.get(metric)) is not None]
    return statistics.fmean(values) if values and len(values) == len(trials) else None
