"""Decides whether a change may ship."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.suite import Suite
from assay.judge.verdicts.task import TaskCost
from assay.spec.metrics import FEWEST_REPEATS, TASK_COST


class Exit(IntEnum):
    """The gate exits with one of these. 2 is left for a mistake on the command line."""

    PASSED = 0
    REGRESSION = 1
    NOT_ENOUGH_EVIDENCE = 3
    BROKEN = 4


# A regression is the most useful thing to hear of.
WORST_FIRST = (Exit.REGRESSION, Exit.BROKEN, Exit.NOT_ENOUGH_EVIDENCE, Exit.PASSED)


def judge(comparison: Comparison, max_regression: float | None) -> Exit:
    """`max_regression` is the rise in cost to allow, in percent."""
    return _judge(comparison, _is_broken(comparison), max_regression)


def judge_suite(suite: Suite, cases: Sequence[Comparison], max_regression: float | None) -> Exit:
    """Judges the total. A single case counts only if it is broken, or the suite has named it."""
    nothing_correct = not (suite.baseline_correct or suite.candidate_correct)
    broken = bool(nothing_correct or suite.broken or unchecked(suite, cases))
    return _judge(suite, broken, max_regression)


def unanswered(cases: Sequence[Comparison]) -> list[Comparison]:
    """Returns the cases in which every trial of both arms failed."""
    return [
        case
        for case in cases
        if case.pairs_run and not any(arm.correct or arm.ungraded for _, arm in case.both_arms)
    ]


def unchecked(suite: Suite, cases: Sequence[Comparison]) -> list[Comparison]:
    """Returns the cases that never ran, and those whose script fails every time in both arms.

    A model may meet a task that is too hard for it, which is a result. A script that always fails
    has a wrong plan or wrong facts, and a candidate could look cheaper just by failing sooner.
    """
    found = [case for case in cases if not case.pairs_run]
    if suite.rule.scripted:
        failed = unanswered(cases)
        found += [case for case in failed if suite.repeats or case.pairs_run >= FEWEST_REPEATS]
    return found


def ratio_limit(percent: float) -> float:
    """Returns the highest ratio that is a rise of no more than this."""
    return 1 + percent / 100 + 1e-12


def overall(results: Iterable[Exit]) -> Exit:
    return min(results, key=WORST_FIRST.index, default=Exit.PASSED)


def _judge(row: Comparison | Suite, broken: bool, max_regression: float | None) -> Exit:
    if row.verdict == "less_correct":
        return Exit.REGRESSION
    if broken:
        return Exit.BROKEN
    if max_regression is not None:
        return _judge_against(row, ratio_limit(max_regression))
    if row.verdict == "costlier":
        return Exit.REGRESSION
    if row.verdict == "inconclusive":
        return Exit.NOT_ENOUGH_EVIDENCE
    return Exit.PASSED


def _is_broken(comparison: Comparison) -> bool:
    if comparison.stopped or comparison.damaged:
        return True
    arms = (comparison.baseline_arm, comparison.candidate_arm)
    return any(arm.ungraded for arm in arms) or not any(arm.correct for arm in arms)


def _judge_against(row: Comparison | Suite, limit: float) -> Exit:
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
    return overall(results)


def _may_hide_a_rise(row: Comparison | Suite, cost: TaskCost, limit: float) -> bool:
    """A verdict that passes has checked this.

    One clipped case must not silence its client for all, nor may clipping of both arms.
    """
    several = isinstance(row, Suite) and row.cases > 1
    both_clipped = "candidate" in cost.lower_bounds
    rises = (cost.total_ratio or 0) > limit
    return rises and (several or both_clipped) and row.verdict not in ("cheaper", "same")


def _bound_task(row: Comparison | Suite, cost: TaskCost, limit: float) -> Exit:
    if cost.change == "unknown" or not (cost.low and cost.high and cost.total_ratio):
        return Exit.NOT_ENOUGH_EVIDENCE
    if cost.low > limit:
        return Exit.REGRESSION
    if max(cost.high, cost.total_ratio) <= limit and "candidate" not in cost.lower_bounds:
        return Exit.PASSED
    return Exit.REGRESSION if row.verdict == "costlier" else Exit.NOT_ENOUGH_EVIDENCE


def _bound_metric(row: Comparison | Suite, limit: float) -> Exit:
    if row.high_holds and row.low and row.high:
        if row.high <= limit and _total_is_within(row, limit):
            return Exit.PASSED
        if row.low > limit:
            return Exit.REGRESSION
    if row.verdict == "costlier":
        return Exit.REGRESSION
    return Exit.NOT_ENOUGH_EVIDENCE


def _total_is_within(row: Comparison | Suite, limit: float) -> bool:
    if isinstance(row, Suite):
        return row.ratio is not None and row.ratio <= limit
    # A comparison's interval is over eligible pairs, so failures could hide a rise in the total.
    before = row.baseline_arm.per_correct or 0
    after = row.candidate_arm.per_correct or 0
    return after <= before * limit
