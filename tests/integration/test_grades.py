import pytest
from helpers import TOTAL, arm, echo, rows

from assay.replies.difference import difference


@pytest.mark.parametrize(
    ("expected", "found", "words"),
    [
        (1, True, "x: expected 1, found true"),
        (1, "1", 'x: expected 1, found "1"'),
        (False, 0, "x: expected false, found 0"),
        ([1, 2], [2, 1], "x[0]: expected 1, found 2"),
        ([1], [1, 1], "x: expected 1 items, found 2"),
        ({"a": [{"b": None}]}, {"a": [{}]}, "x.a[0].b is missing"),
        ({}, {"a": 1}, "x.a was not asked for"),
        ({"a": 1, "b": 2}, {"b": 2.0, "a": 1}, None),
    ],
)
def test_the_first_difference_is_named(expected, found, words):
    assert difference(expected, found, "x") == words


def failures(trial):
    return {name: grade.reason for name, grade in trial.grades.items() if grade.result == "failed"}


GOOD = {"total": TOTAL, "citations": ["ev_1"], "limitations": ["Only a Static view."]}
GRADING = {"citations": True, "limitations": {"static": "static"}, "extras": {"next": 1}}
FAILED = echo("bad", isError=True, structuredContent={"id": "ev_2", "total": 50})
FAILED["may_fail"] = True
OTHER = echo("other", structuredContent={"id": "ev_3", "total": 49})


@pytest.mark.parametrize(
    ("change", "grade", "words"),
    [
        ({}, None, None),
        ({"next": 1}, None, None),
        ({"next": 0}, "facts", "next: expected 1, found 0"),
        ({"id": "ev_1"}, "facts", "id was not asked for"),
        ({"citations": []}, "citations", "no list of ids"),
        ({"citations": ["ev_"]}, "citations", "occurs in no successful"),
        ({"citations": ["ev_1", "ev_2"]}, "citations", '"ev_2" occurs in no successful'),
        ({"citations": ["ev_3"]}, "citations", "no cited reply holds total = 50"),
        ({"limitations": ["None."]}, "limitations", "does not state this limitation: static"),
    ],
)
def test_each_fault_fails_its_own_grade(workspace, change, grade, words):
    candidate = arm(FAILED, rows(limit=1), FAILED, OTHER, **GOOD | change)
    trial = workspace.attempt(candidate, grading=GRADING)
    assert list(failures(trial)) == ([grade] if grade else [])
    assert trial.correct == (grade is None)
    assert not grade or words in failures(trial)[grade]


def test_support_can_be_tied_to_one_field(workspace):
    grading = {"citations": {"supports": {"total": "{{ cited[0].data.next }}"}}}
    trial = workspace.attempt(arm(rows(limit=1), total=TOTAL, citations="ev_1"), grading=grading)
    assert failures(trial) == {
        "citations": "the cited replies say otherwise: total: expected 1, found 50"
    }


def test_arms_that_must_agree(workspace):
    workspace.study["arms"]["all"]["answer"]["id"] = "a"
    trial = workspace.attempt(arm(rows(limit=1), total=TOTAL, id="b"), grading={"agree": ["id"]})
    assert "disagrees with the baseline" in failures(trial)["facts"]


def test_a_broken_grader_leaves_a_trial_ungraded(workspace):
    trial = workspace.attempt(
        arm(rows(), total=TOTAL), grading={"facts": {"total": "{{ facts.no }}"}}
    )
    assert (trial.correct, trial.grades["facts"].result) == (None, "ungraded")
    assert trial.digests["receipt"] == workspace.receipt(trial)["sha256"]
