"""Pairs and comparisons, made from costs alone."""

from assay.judge.evidence import Judged
from assay.judge.findings import decide
from assay.judge.rules import findings_on
from assay.judge.verdicts.comparison import Circumstances, compare
from assay.judge.verdicts.criteria import Criteria
from assay.judge.verdicts.pairs import Pair, Result, UncountedPair
from assay.spec.cohort import Names

NOISY = [(100, 50 + n % 3) for n in range(10)]


def result(cost, correct=True, **fields):
    return Result(correct, {"tokens": cost}, **fields)


def wrong(cost=100):
    return result(cost, correct=False)


def ungraded(cost=100):
    return result(cost, correct=None)


def clipped(cost):
    return result(cost, lower_bounds={"tokens": "it was clipped"})


def pairs(costs, baseline_first=(None,)):
    """A cost is a result, or the number for a correct one. The orders repeat."""
    made = []
    for index, arms in enumerate(costs):
        results = [arm if isinstance(arm, Result) else result(arm) for arm in arms]
        made.append(Pair(index + 1, *results, baseline_first[index % len(baseline_first)]))
    return made


def interrupted(baseline=None, candidate=None):
    return UncountedPair(99, "replaced, because the run was interrupted", baseline, candidate)


def criteria(**settings):
    return Criteria("tokens", **{"min_pairs": 5} | settings)


def comparison(costs, case="case", uncounted=(), baseline_first=(None,), **settings):
    names = Names(study="s", case=case, driver="sdk", baseline="a", candidate="b")
    return compare(
        names, pairs(costs, baseline_first), uncounted, criteria(**settings), Circumstances()
    )


def judge(case, max_regression):
    """The gate's decision on one case."""
    return decide(findings_on(Judged(case, [case], max_regression)))
