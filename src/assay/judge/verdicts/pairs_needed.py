"""For an inconclusive verdict: roughly how many more pairs it would take, if they ran alike."""

import math
import statistics

from assay.base.schema import Schema
from assay.judge.verdicts.accuracy import rules_out
from assay.judge.verdicts.sequence import MAX_LOG, t_radius
from assay.judge.verdicts.typical import Evidence
from assay.spec.metrics import FEWEST_PAIRS, TASK

HORIZON = 10_000  # pairs


class PairsNeeded(Schema):
    pairs: int | None
    """Null if no number up to the horizon would do."""
    at_least: bool = False
    """True when too little is known to say more than the minimum."""
    costs: dict[str, float] = {}
    """What those pairs would cost, both arms together."""


def pairs_needed(evidence: Evidence, to_clear: float | None = None) -> PairsNeeded | None:
    """Returns None when more pairs would not help. `to_clear` is as in a `Decision`."""
    run = len(evidence.pairs)
    if not run or evidence.futile or _narrowing_is_no_help(evidence, to_clear):
        return None
    total = max(run + 1, evidence.fewest_pairs)
    # Pairs that go on agreeing need no interval.
    while not evidence.agrees and total <= HORIZON and not _settles(evidence, total, to_clear):
        total = math.ceil(total * 1.05)
    if total > HORIZON:
        return PairsNeeded(pairs=None)
    more = total - run
    spread_known = len(evidence.logs) >= FEWEST_PAIRS
    return PairsNeeded(pairs=more, at_least=not spread_known, costs=_costs(evidence, more))


def _narrowing_is_no_help(evidence: Evidence, to_clear: float | None) -> bool:
    """Tells whether there would be no verdict even if the interval shrank to its point."""
    if not evidence.safe:
        return evidence.lost > 0
    ratio = evidence.ratio
    if ratio is None:  # with both arms failing alike, or a cost that is never known
        return evidence.repeatable or len(evidence.pairs) >= FEWEST_PAIRS
    if to_clear:
        return ratio <= to_clear < (evidence.total_ratio or 1)
    return evidence.decide_cost(ratio, ratio).verdict == "inconclusive"


def _settles(evidence: Evidence, total: int, to_clear: float | None) -> bool:
    criteria = evidence.criteria
    logs = evidence.logs
    growth = total / len(evidence.pairs)
    if not evidence.safe:  # then only the evidence on accuracy can decide
        tally = evidence.tally.times(growth)
        may_become_safe = evidence.baseline.failed and tally.loss < criteria.max_loss
        if may_become_safe and rules_out(tally, criteria.max_loss, criteria.alpha):
            return True
        return rules_out(tally, 0, criteria.alpha)
    if len(logs) < 2:
        return not logs or len(logs) * growth >= FEWEST_PAIRS
    radius = t_radius(int(len(logs) * growth), statistics.variance(logs), criteria.alpha)
    mean = statistics.fmean(logs)
    if to_clear:
        return radius < abs(mean - math.log(to_clear))
    if radius > MAX_LOG:
        return False
    decision = evidence.decide_cost(math.exp(mean - radius), math.exp(mean + radius))
    return decision.verdict != "inconclusive"


def _costs(evidence: Evidence, pairs: int) -> dict[str, float]:
    costs = {}
    for metric in (evidence.criteria.metric, "seconds", "cost_usd"):
        values = [result.metrics.get(metric) for pair in evidence.pairs for result in pair.results]
        known = [value for value in values if value is not None]
        if known and metric not in TASK:  # nobody pays a projection
            costs[metric] = 2 * statistics.fmean(known) * pairs
    return costs
