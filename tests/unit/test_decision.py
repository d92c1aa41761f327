"""What a report says first: the gate's result, each candidate, and the table."""

import re
from dataclasses import replace

import pytest
from evidence import criteria, pairs

from assay.judge.findings import Exit
from assay.judge.verdicts.criteria import Criteria
from assay.judge.verdicts.pairs import Result
from assay.judge.verdicts.suite import CasePairs, compare_cases
from assay.report.markdown import markdown
from assay.report.run.content import report_of
from assay.report.run.decision import decision_of
from assay.report.run.figures import key_figures, other_figures
from assay.report.run.gate import checks, gate_report
from assay.report.run.rows import case_row
from assay.report.run.summary import summarise
from assay.report.run.terms import terms_in
from assay.report.terminal import terminal
from assay.spec.cohort import Names

SCRIPTED = Criteria("reply_tokens", min_pairs=3, scripted=True)


def terminal_lines(decision):
    return terminal(report_of(decision)).splitlines()


def trial(tokens=1000, correct=True, **metrics):
    return Result(correct, {"reply_tokens": tokens, **metrics})


def summary_of(candidates, criteria=SCRIPTED):
    """Takes the pairs of each case, by candidate."""
    verdicts = []
    for candidate, cases in candidates.items():
        made = []
        for case, costs in cases.items():
            names = Names(study="s", case=case, driver="sdk", baseline="a", candidate=candidate)
            made.append(CasePairs(names, pairs(costs, (True, False))))
        verdicts.append(compare_cases(made, criteria))
    return summarise([], verdicts)


def comparison_of(costs, criteria=SCRIPTED):
    return summary_of({"b": {"c": costs}}, criteria).comparisons[0]


def thrice(candidate, baseline=None):
    return [(baseline or trial(), candidate)] * 3


MIXED = {
    "good": {"small": thrice(trial(500)), "large": thrice(trial(900))},
    "mixed": {"small": thrice(trial(100)), "large": thrice(trial(4930))},
    "unsure": {"small": thrice(trial(500))[:1]},
    "wrong": {"small": thrice(trial(1, correct=False))},
}


def test_a_candidate_is_as_bad_as_its_worst_case_and_the_worst_comes_first():
    assert terminal_lines(decision_of(summary_of(MIXED)))[:5] == [
        "Gate failed: 3 of the 4 candidates in this run may not ship.",
        "  regression  s (sdk): wrong is less correct than a: always wrong.",
        "  regression  s (sdk): mixed is costlier than a in 1 of 2 cases. "
        "The worst is large: reply tokens +393.0%.",
        "  undecided   s (sdk): unsure is inconclusive against a: "
        "only 1 of the 3 pairs needed have run.",
        "  may ship    s (sdk): good is cheaper than a in both cases. "
        "The worst is large: reply tokens -10.0%.",
    ]


@pytest.mark.parametrize(
    ("candidates", "result", "opening"),
    [
        (["good"], Exit.PASSED, "Gate passed"),
        (["good", "unsure"], Exit.NOT_ENOUGH_EVIDENCE, "Gate failed for want of evidence"),
        (["good", "unsure", "mixed"], Exit.REGRESSION, "Gate failed"),
        ([], Exit.BROKEN, "Gate failed on a broken run"),
    ],
)
def test_the_report_and_the_gate_open_alike(candidates, result, opening):
    summary = summary_of({name: MIXED[name] for name in candidates})
    decision = decision_of(summary)
    assert (decision.result, decision.headline().partition(":")[0]) == (result, opening)
    first, worst, *_ = terminal(gate_report(list(checks(summary, None)))).splitlines()
    assert (first, worst.partition(":")[0]) == (f"{opening}.", result.name.replace("_", " "))


def test_a_wrong_answer_shows_no_saving():
    found = comparison_of(thrice(trial(1, correct=False)))
    assert case_row(found).cells == ("c", "always wrong", "0 of 3", "", "", "")
    changes = [figure.change for figure in (*key_figures(found), *other_figures(found))]
    assert changes == ["always wrong", "", ""]


def test_a_change_is_that_of_the_medians_beside_it():
    seconds = [(1.08, 1.12), (1.0, 1.13), (2.0, 1.0)]  # the mean of these ratios is below 1
    found = comparison_of([(trial(seconds=a), trial(500, seconds=b)) for a, b in seconds])
    assert ("seconds", "1.08", "1.12", "+3.7%", "seconds") in other_figures(found)


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ({"seconds": 1}, {"seconds": 9}, "seconds 1 to 9 (+800.0%)"),
        ({"peak_bytes": 2**26}, {"peak_bytes": 2**30}, "peak memory 64 MiB to 1,024 MiB (x16)"),
        ({"errors": 0}, {"errors": 2}, "failed calls 0 to 2 (new)"),
        ({"seconds": 0.01}, {"seconds": 0.09}, None),
        ({"seconds": 100}, {"seconds": 110}, None),
    ],
)
@pytest.mark.parametrize("tokens", [500, 1000])
def test_a_large_rise_is_pointed_out_beside_a_pass(before, after, said, tokens):
    summary = summary_of({"b": {"c": thrice(trial(tokens, **after), trial(**before))}})
    [candidate] = decision_of(summary).candidates
    assert candidate.result == Exit.PASSED
    assert ("Large rise" in candidate.line()) == bool(said)
    rises = [line for line in case_row(summary.comparisons[0]).remarks if "Large rise" in line]
    assert rises == ([f"Large rise: {said}."] if said else [])


@pytest.mark.parametrize(("rising", "is_named"), [(15, True), (12, False)])
def test_a_noisy_rise_must_be_in_more_pairs_than_chance_gives(rising, is_named):
    seconds = [9] * rising + [1] * (20 - rising)
    costs = [(trial(seconds=2), trial(500, seconds=each)) for each in seconds]
    found = comparison_of(costs, Criteria("reply_tokens", min_pairs=20))
    assert ("seconds" in found.large_rises) == is_named


@pytest.mark.parametrize(
    ("after", "cells"),
    [
        ({"context_tokens": 9_500}, ("-5.0%", "the client's prompt stays")),
        ({"context_tokens": 15_000, "calls": 3}, ("+50.0%", "2 more calls")),
        ({"context_tokens": 11_000, "catalog_tokens": 900}, ("+10.0%", "catalog +800 tokens")),
        ({"context_tokens": 5_000}, ("-50.0%", "")),
        ({"context_tokens": 12_000}, ("+20.0%", "the prompt, or the reply's other copy")),
    ],
)
def test_the_servers_saving_stands_beside_the_clients_with_the_reason(after, cells):
    before = {"context_tokens": 10_000, "calls": 1, "catalog_tokens": 100}
    found = comparison_of(thrice(trial(500, **before | after), trial(**before)))
    assert case_row(found).cells[3:] == ("-50.0%", *cells)


def test_a_word_is_explained_if_and_only_if_it_is_used():
    noisy = [(100, 50 + n % 3) for n in range(10)]
    said = " ".join(terminal_lines(decision_of(summary_of({"b": {"c": noisy}}, criteria()))))
    assert "10 pairs" in said and "A pair is a trial of" in said and "Typically: in the" in said
    assert not re.search("points|margin|cohort|clips", said)
    assert terms_in(["repair s/pair two-arm"]) == []


def test_the_markdown_shows_30_lines_however_much_was_compared():
    cases = {f"tool{n}": thrice(trial(400 + 100 * n)) for n in range(9)}
    text = markdown(
        report_of(decision_of(summary_of({f"b{n}": cases for n in range(15)})), ["Much."])
    )
    visible, _, folded = text.partition("<details>")
    folds = re.findall("(?m)^<details><summary>(?!tool)(.*)</summary>", text)
    assert len(visible.splitlines()) + len(folds) <= 30
    assert folds[0] == f"{15 - visible.count('**regression:**')} more candidates"
    assert "b0 is costlier" in visible and "b14 against a" in folded and "- Much." in folded
    assert text.count("<details>") == text.count("</details>") and text.endswith("</details>\n")


def test_nothing_changed_is_said_of_a_candidate_only_if_it_holds_for_every_case():
    summary = summary_of({"b": {"same": thrice(trial()), "other": thrice(trial())}})
    summary.comparisons[0].warnings = ["Nothing changed."]
    assert decision_of(summary).candidates[0].line() == "b costs the same as a in both cases."
    summary.comparisons[1].warnings = ["Nothing changed."]
    assert decision_of(summary).candidates[0].line().endswith("cases. Nothing changed.")


def test_a_candidate_that_is_the_same_at_worst_says_that_the_rest_are_better():
    summary = summary_of({"b": {"same": thrice(trial()), "less": thrice(trial(500))}})
    [candidate] = decision_of(summary).candidates
    assert candidate.line().endswith("in 1 of 2 cases, and does better in the rest.")


@pytest.mark.parametrize(("usd", "explained"), [(1.01, True), (0.99, False), (0.5, False)])
def test_cheaper_beside_a_slight_rise_in_the_whole_task_is_explained(usd, explained):
    costs = thrice(trial(300, codex_task_usd=usd), trial(codex_task_usd=1))
    case = comparison_of(costs, replace(SCRIPTED, clients=("codex",), task_first=True))
    assert case.verdict == "cheaper"
    assert any("by its replies alone" in remark for remark in case_row(case).remarks) == explained


def test_a_total_says_when_its_saving_comes_from_more_right_answers():
    cases = {"fixed": thrice(trial(), trial(correct=False)), "dearer": thrice(trial(1500))}
    lines = terminal_lines(decision_of(summary_of({"b": cases})))
    total = next(place for place, line in enumerate(lines) if "in total" in line)
    assert "-37.5%" in lines[total] and "per correct answer" in lines[total + 1]


def test_a_broken_total_names_its_cause_and_no_saving():
    never = trial(correct=False)
    cases = {"good": thrice(trial(500)), "never": thrice(never, never)}
    [candidate] = decision_of(
        summary_of({"b": cases}, replace(SCRIPTED, claims_total=True))
    ).candidates
    assert candidate.standing == "broken"
    assert candidate.line().endswith("but both always fail never.")


def test_a_more_correct_candidate_shows_its_rise():
    summary = summary_of({"b": {"c": thrice(trial(3000), trial(20, correct=False))}})
    assert decision_of(summary).candidates[0].line().endswith("Large rise in reply tokens.")


def test_a_run_that_stopped_is_broken_whatever_else_it_shows():
    summary = summary_of(MIXED)
    summary.comparisons[0].stopped = "The budget is spent. Raise it."
    decision = decision_of(summary)
    assert decision.result == Exit.BROKEN
    assert any(each.line().endswith("early. The budget is spent.") for each in decision.candidates)


def test_many_damaged_receipts_are_counted_and_a_few_named():
    summary = summary_of({"b": {"c": thrice(trial(3000), trial(20))}})
    summary.comparisons[0].damaged = [f"pair-{n}: it is cut short" for n in range(500)]
    named = [line.strip() for line in terminal_lines(decision_of(summary)) if "Left out" in line]
    assert named[2:] == [
        "Left out pair-2: it is cut short.",
        "Left out 497 more receipts. `assay verify` lists them all.",
    ]
