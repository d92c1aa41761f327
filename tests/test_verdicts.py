import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from assay.verdicts.pairs import Pair, Result
from assay.verdicts.rule import Evidence, Rule
from assay.verdicts.sequence import t_sequence


def likelihood_ratio(values, mean):
    """The paper's test martingale, written directly rather than solved for the mean."""
    n, s = len(values), sum(it - mean for it in values)
    v = sum((it - mean) ** 2 for it in values)
    return math.sqrt(1 / (n + 1)) * ((n + 1) * v / ((n + 1) * v - s * s)) ** (n / 2)


@given(st.lists(st.floats(-3, 3), min_size=5, max_size=60))
def test_the_interval_ends_where_the_martingale_reaches_twenty(values):
    assume(max(values) - min(values) > 1e-3)
    for end in t_sequence(values):
        assert likelihood_ratio(values, end) == pytest.approx(20, rel=1e-5)


def pairs(*costs):
    """A negative cost stands for a wrong answer."""

    def result(cost):
        return Result(cost is None or cost >= 0, {"tokens": cost and abs(cost)})

    return [Pair(n, result(a), result(b)) for n, (a, b) in enumerate(costs, 1)]


NOISY = [(100, 50 + n % 3) for n in range(10)]


@pytest.mark.parametrize(
    ("costs", "verdict", "words"),
    [
        ([(100, 50)] * 5, "cheaper", "below 1"),
        (NOISY, "cheaper", "below 1"),
        ([(100, 150)] * 5, "costlier", "above 1"),
        ([(100, 99)] * 5, "same", "within 2%"),
        ([(100, -1)] * 5, "less_correct", "failed 5 of 5"),
        ([(-1, 100)] * 5, "more_correct", "the baseline 5"),
        ([(100, -1)] * 4, "inconclusive", "no pair is eligible"),
        ([(100, 50)] * 4, "inconclusive", "only 4 of the 5"),
        ([*NOISY, (100, -1)], "inconclusive", "failed 1 of 11"),
        ([*NOISY, (-1, -9000)], "inconclusive", "moves the other way"),
        ([*NOISY, (100, None)], "inconclusive", "lower bound"),
        ([(100, 50), (100, 200)] * 3, "inconclusive", "holds no change"),
        ([(100, 0)] * 5, "inconclusive", "is zero"),
        ([], "inconclusive", "no pair has run"),
    ],
)
def test_the_table(costs, verdict, words):
    found, reason = Evidence(pairs(*costs), Rule("tokens", min_pairs=5)).verdict()
    assert (found, words in reason) == (verdict, True), reason


def test_the_ratio_is_a_geometric_mean_over_eligible_pairs():
    evidence = Evidence(pairs((1, 2), (1, 8), (1, -100)), Rule("tokens", min_pairs=5))
    assert (evidence.ratio, evidence.interval) == (pytest.approx(4), None)


def test_a_tolerance_allows_some_failures():
    rule = Rule("tokens", min_pairs=5, tolerance=0.1)
    assert Evidence(pairs(*NOISY, (100, -1)), rule).verdict()[0] == "cheaper"
