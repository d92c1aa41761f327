"""When the cases of an adaptive suite stop, on a real server."""

import pytest
from helpers import TOTAL, arm, code, rows

from assay.engine import stages
from assay.spec.load import load


def pairs_at_the_end(workspace, cases, **settings):
    workspace.study |= {"cases": cases, "primary": "reply_tokens", **settings}
    cohorts = load(workspace.save().root).cohorts()
    runtimes = {"toy": stages.freeze(workspace.root, "toy", cohorts[0].servers["all"])}
    facts = {cohort.names.case_path: cohort.case.expect for cohort in cohorts}
    ledgers = stages.finish(cohorts, runtimes, facts)
    return {path.split("/")[1]: len(ledger.whole_pairs()) for path, ledger in ledgers.items()}


def case(name, **params):
    return {"name": name, "params": params, "expect": {"total": 50}}


def test_a_case_that_repeats_goes_on_if_another_does_not(workspace):
    # The reply grows with each trial that has started, but only in the second case.
    grow = "value = 'word ' * {{ params.growth }} * len(open(os.environ['STARTS']).readlines())"
    workspace.study["arms"]["one"] = arm(code(grow, "extra"), rows(limit=1), total=TOTAL)
    cases = [case("steady", growth=0), case("growing", growth=2)]
    assert pairs_at_the_end(workspace, cases[:1], pairs={"max": 5}) == {"steady": 3}
    assert pairs_at_the_end(workspace, cases) == {"steady": 5, "growing": 5}


def test_a_case_that_cannot_start_ends_the_rounds_after_the_first(workspace):
    workspace.config["servers"]["toy"] = workspace.toy(FAULT="{{ params.fault }}")
    cases = [case("broken", fault="exit"), case("sound", fault="none")]
    counts = pairs_at_the_end(workspace, cases, pairs={"max": 5}, claim="total")
    assert counts == {"broken": 0, "sound": 1}


@pytest.mark.parametrize("claim", ["typical", "total"])
def test_a_probe_has_one_pair_and_holds_up_no_suite(workspace, claim):
    cases = [case("sound"), {"name": "probe", "refusal": "no such table"}]
    counts = pairs_at_the_end(workspace, cases, pairs={"max": 5}, claim=claim)
    assert counts == {"sound": 3, "probe": 1}
