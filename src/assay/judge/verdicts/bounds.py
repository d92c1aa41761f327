"""Whether a verdict bounds the candidate's cost."""

from assay.judge.findings import WORST_FIRST, Exit
from assay.judge.verdicts.outcome import Outcome
from assay.judge.verdicts.task import TaskCost
from assay.spec.metrics import TASK_COST


def on_cost(row: Outcome, max_regression: float | None) -> Exit:
    """`max_regression` is the rise in cost to allow, in percent."""
    if max_regression is not None:
        return _judge_against(row, ratio_limit(max_regression))
    if row.verdict == "costlier":
        return Exit.REGRESSION
    return Exit.NOT_ENOUGH_EVIDENCE if row.verdict == "inconclusive" else Exit.PASSED


def ratio_limit(percent: float) -> float:
    """Returns the highest ratio that is a rise of no more than this."""
    return 1 + percent / 100 + 1e-12


def _judge_against(row: Outcome, limit: float) -> Exit:
    if not row.task_first:
        return _bound_metric(row, limit)
    results = []
    for cost in row.task.values():
        # A client that would clip the baseline does not know what the baseline costs.
        if "baseline" not in cost.lower_bounds:
            results.append(_bound_task(row, cost, limit))
        elif _may_hide_a_rise(row, cost, limit):
            results.append(Exit.NOT_ENOUGH_EVIDENCE)
    # Larger replies are no regression where they make the whole task cheaper.
    if not (row.verdict == "cheaper" and row.decided_by == TASK_COST):
        results.append(_bound_metric(row, limit))
    return min(results, key=WORST_FIRST.index, default=Exit.PASSED)


def _may_hide_a_rise(row: Outcome, cost: TaskCost, limit: float) -> bool:
    """A verdict that passes has checked this.

    One clipped case must not silence its client for all, nor may clipping of both arms.
    """
    several = row.case_count > 1
    both_clipped = "candidate" in cost.lower_bounds
    rises = (cost.total_ratio or 0) > limit
    return rises and (several or both_clipped) and row.verdict not in ("cheaper", "same")


def _bound_task(row: Outcome, cost: TaskCost, limit: float) -> Exit:
    if cost.change == "unknown" or not (cost.low and cost.high and cost.total_ratio):
        return Exit.NOT_ENOUGH_EVIDENCE
    if cost.low > limit:
        return Exit.REGRESSION
    if max(cost.high, cost.total_ratio) <= limit and "candidate" not in cost.lower_bounds:
        return Exit.PASSED
    return Exit.REGRESSION if row.verdict == "costlier" else Exit.NOT_ENOUGH_EVIDENCE


def _bound_metric(row: Outcome, limit: float) -> Exit:
    if row.high_holds and row.low and row.high:
        if row.high <= limit and row.total_is_within(limit):
            return Exit.PASSED
        if row.low > limit:
            return Exit.REGRESSION
    if row.verdict == "costlier":
        return Exit.REGRESSION
    return Exit.NOT_ENOUGH_EVIDENCE
