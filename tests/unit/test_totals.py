"""Failures and blow-ups that the typical pair hides."""

import random

import pytest
from evidence import clipped, comparison, judge, result, wrong

from assay.judge.findings import Exit
from assay.judge.verdicts.pairs import UncountedPair


def test_same_needs_the_total_within_the_margin():
    found = comparison([(100, 100)] * 18 + [(wrong(100), wrong(5000))] * 2)
    assert (found.verdict, found.outlook) == ("inconclusive", None)
    assert judge(found, None) == Exit.NOT_ENOUGH_EVIDENCE
    assert comparison([(100, 100)] * 18 + [(wrong(100), wrong(110))] * 2).verdict == "same"


@pytest.mark.parametrize(
    "costs",
    [
        [(100, 80 + n % 3) for n in range(99)] + [(wrong(100), wrong(50_000))],
        [(wrong(), wrong())] * 6,
        [(100, clipped(50))] * 2,
    ],
)
def test_no_pairs_are_promised_where_none_would_help(costs):
    found = comparison(costs)
    assert (found.verdict, found.outlook) == ("inconclusive", None)


def test_a_lost_trial_of_the_candidate_may_have_failed():
    def lost(candidate_lost):
        pair = UncountedPair(9, "a receipt is damaged", None, None, False, candidate_lost)
        return comparison([(100, 50)] * 6, uncounted=[pair])

    assert lost(candidate_lost=False).verdict == "cheaper"
    found = lost(candidate_lost=True)
    assert (found.verdict, found.outlook, "lost" in found.reason) == ("inconclusive", None, True)


def test_a_saving_is_found_though_both_arms_fail_by_chance():
    found = 0
    for seed in range(20):
        chance = random.Random(seed)
        costs = [
            (result(100, chance.random() > 0.2), result(30, chance.random() > 0.2))
            for _ in range(1000)
        ]
        found += comparison(costs).verdict == "cheaper"
    assert found >= 18


def test_max_loss_does_not_excuse_failures_beside_a_flawless_baseline_or_a_large_loss():
    assert comparison([(100, 50)] * 499 + [(100, wrong(50))]).verdict == "inconclusive"
    both_fail = [(100, 50)] * 497 + [(wrong(), wrong(50))] + [(100, wrong(50))] * 2
    assert comparison(both_fail).verdict == "cheaper"
    assert comparison(both_fail, max_loss=0.001).verdict == "inconclusive"
