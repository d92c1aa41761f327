"""Whether a scripted study gives the same result each time, so that it needs no interval."""

from collections.abc import Sequence
from typing import Literal

from assay.judge.verdicts.criteria import Criteria
from assay.judge.verdicts.pairs import Pair, Result, UncountedPair
from assay.spec.metrics import FEWEST_REPEATS, STEADY, task_usd

AGREEMENT = 0.01  # real replies hold times and random ids, so counts seldom repeat exactly

Repeats = Literal["repeatable", "unrepeated"]


def agree(
    pairs: Sequence[Pair],
    criteria: Criteria,
    uncounted: Sequence[UncountedPair] = (),
    within: float = AGREEMENT,
) -> bool:
    """Tells whether each arm of a scripted study has repeated its grade and its counts so far."""
    if not criteria.scripted or criteria.metric not in STEADY:
        return False
    if any(pair.candidate_lost or pair.damaged for pair in uncounted):
        return False
    metrics = (criteria.metric, *map(task_usd, criteria.clients))
    for arm, unpaired in zip(_arms(pairs), _arms(uncounted), strict=True):
        # A trial without a partner still shows whether its arm can fail.
        strays = {result.correct for result in unpaired} - {None}
        grades = {result.correct for result in arm} | strays
        if False in strays or None in grades or len(grades) > 1:
            return False
        if len({result.plan_followed for result in arm}) > 1:
            return False
        if any(_spread(arm, metric) > within + 1e-12 for metric in metrics):
            return False
    return True


def label(pairs: Sequence[Pair], criteria: Criteria) -> Repeats | None:
    """Says what pairs that agree amount to: nothing, while they are too few."""
    if len(pairs) < criteria.min_pairs:
        return None
    both_orders = {True, False} <= {pair.baseline_first for pair in pairs}
    if len(pairs) >= FEWEST_REPEATS and both_orders:
        return "repeatable"
    return "unrepeated" if criteria.min_pairs < FEWEST_REPEATS else None


def spread(pairs: Sequence[Pair], metric: str) -> float:
    """Returns the most that one arm's count moves between repeats, as a share of its least."""
    return max(_spread(arm, metric) for arm in _arms(pairs))


def extreme_ratios(pairs: Sequence[Pair], metric: str) -> tuple[float, float]:
    """Returns the lowest and the highest ratio of any candidate trial to any baseline trial."""
    before, after = ([result.metrics[metric] or 0 for result in arm] for arm in _arms(pairs))
    return min(after) / max(before), max(after) / min(before)


def _arms(pairs: Sequence[Pair] | Sequence[UncountedPair]) -> tuple[list[Result], list[Result]]:
    return (
        [pair.baseline for pair in pairs if pair.baseline],
        [pair.candidate for pair in pairs if pair.candidate],
    )


def _spread(arm: Sequence[Result], metric: str) -> float:
    values = {result.metrics.get(metric) for result in arm}
    if len(values) <= 1:
        return 0
    least = min(value or 0 for value in values)
    return max(value or 0 for value in values) / least - 1 if least > 0 else float("inf")
