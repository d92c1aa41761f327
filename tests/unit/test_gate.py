"""Each clause of the gate. It exits with 1 for a regression, 3 if unsure, and 4 if broken."""

from xml.etree import ElementTree

import pytest
from evidence import NOISY, clipped, comparison, ungraded, wrong

from assay.judge.verdicts.probes import Probe
from assay.report.run.gate import checks, junit, result_of
from assay.report.run.summary import Summary

EQUAL = [(100, 100)] * 5
UP_4 = [(100, 104)] * 5
UNCLEAR = [(100, 95), (100, 105)] * 5
ALL_WRONG = [(wrong(), wrong())] * 5


def exit_code(*comparisons, allowed=None, probes=()):
    summary = Summary(comparisons=comparisons, probes=probes)
    return result_of(checks(summary, allowed))


@pytest.mark.parametrize(
    ("costs", "allowed", "code"),
    [
        (NOISY, None, 0),
        (EQUAL, None, 0),
        ([(wrong(), 100)] * 5, None, 0),
        (UP_4, None, 1),
        (UNCLEAR, None, 3),
        ([(100, wrong())] * 5, None, 1),
        ([(100, wrong())] * 5, 50, 1),
        (ALL_WRONG, None, 4),
        ([*NOISY, (100, ungraded())], None, 4),
        ([*NOISY, (ungraded(), 100)], 10, 4),
        # With an allowance, the interval's upper end and the total must both be within it.
        (EQUAL, 0, 0),
        (UP_4, 4, 0),
        (UP_4, 3.99, 1),
        ([(100, 110)] * 5, 10, 0),
        (UNCLEAR, 10, 0),
        (UNCLEAR, 1, 3),
        ([*EQUAL, (wrong(100), wrong(159))], 10, 0),
        ([*EQUAL, (wrong(100), wrong(161))], 10, 3),
        # The upper end says nothing of an unsafe or clipped candidate, or with too few pairs.
        ([*NOISY, (100, wrong(1))], 10, 3),
        ([(100, clipped(50))] * 5, 10, 3),
        (NOISY[:4], 10, 3),
        ([(wrong(), 100)] * 5, 10, 3),
        # A rise past the allowance is a regression, whatever the verdict.
        ([(100, 101)] * 5, 0, 1),
        ([(100, 101)] * 5, 0.5, 1),
        ([(clipped(100), 200)] * 5, 10, 1),
        ([(100, clipped(200))] * 5, 10, 1),
        ([(100, clipped(101))] * 5, 0.5, 1),
        ([(clipped(100), clipped(200))] * 5, 10, 3),
    ],
)
def test_one_comparison(costs, allowed, code):
    assert exit_code(comparison(costs), allowed=allowed) == code


@pytest.mark.parametrize("fault", [{"stopped": "No budget is left."}, {"damaged": ["a: cut"]}])
def test_a_stopped_or_damaged_cohort_is_broken_unless_it_is_less_correct(fault):
    assert exit_code(comparison(NOISY).model_copy(update=fault)) == 4
    assert exit_code(comparison([(100, wrong())] * 5).model_copy(update=fault)) == 1


def test_the_worst_news_decides():
    passed, unclear, broken, costlier = map(comparison, (NOISY, UNCLEAR, ALL_WRONG, UP_4))
    assert exit_code(passed, unclear) == 3
    assert exit_code(passed, unclear, broken) == 4
    assert exit_code(passed, unclear, broken, costlier) == 1
    assert exit_code() == 4


@pytest.mark.parametrize(("passed", "code"), [(True, 0), (False, 1)])
def test_a_probe_must_pass(passed, code):
    names = {"study": "s", "case": "c", "driver": "sdk", "baseline": "a", "candidate": "b"}
    probe = Probe(**names, passed=passed, reason="why")
    assert exit_code(comparison(NOISY), probes=[probe]) == code


def test_junit_tells_failures_from_errors():
    summary = Summary(comparisons=list(map(comparison, (NOISY, UNCLEAR, ALL_WRONG, UP_4))))
    suites = ElementTree.fromstring(junit(list(checks(summary, None))))
    assert suites.attrib == {"tests": "4", "failures": "2", "errors": "1"}
    tags = [case[0].tag for case in suites.iter("testcase")]
    assert tags == ["system-out", "failure", "error", "failure"]
