"""Many kinds of task in one study, under each kind of driver."""

import pytest
from helpers import TOTAL, arm, code, rows
from upstream import KEY, Upstream

from assay.engine.stages import run_cohort
from assay.engine.workflow.checkup import check_up
from assay.spec.load import load

TABLE = """\
name,tool,args,key,expect.value
count,rows,"{""limit"": 1}",total,50
add,run,"{""code"": ""value = 1 + 2""}",value,3
"""
NAMES_ROWS = code("value = {'tool': 'rows', 'args': {'limit': 1}}", "next")
AS_NAMED = {"call": "{{ next.data.value.tool }}", "args": "{{ next.data.value.args }}", "as": "r"}


def run_all(workspace):
    return [run_cohort(cohort)[0] for cohort in load(workspace.save().root).cohorts()]


def use_table(workspace, text):
    (workspace.root / "cases.csv").write_text(text)
    step = {"call": "{{ params.tool }}", "args": "{{ params.args }}", "as": "r"}
    arms = {name: arm(step, value="{{ r.data[params.key] }}") for name in "ab"}
    workspace.study |= {"cases": "cases.csv", "arms": arms, "pairs": 1}


def test_one_table_covers_many_tools(workspace):
    use_table(workspace, TABLE)
    trials = [trial for grades in run_all(workspace) for trial in grades.trials]
    assert [(trial.correct, trial.plan_followed) for trial in trials] == [(True, True)] * 4


@pytest.mark.slow
def test_a_rerun_repeats_only_the_case_whose_plan_was_edited(workspace):
    task = {"plan": [rows()], "answer": {"total": TOTAL}, "expect": {"total": 50}}
    cases = [{"name": name, **task} for name in ("kept", "regraded", "replanned")]
    arms = {name: {"server": "toy"} for name in "ab"}
    workspace.study |= {"cases": cases, "arms": arms, "pairs": 1}
    assert workspace.save().run() == 6
    cases[2]["plan"] = [rows(limit=1)]
    cases[1]["answer"] = {"total": "{{ r.data.total + 1 }}"}
    assert workspace.save().run() == 2
    wrong = [trial["case"] for trial in workspace.trials if trial["correct"] == "false"]
    assert wrong == ["regraded"] * 2


def test_the_checkup_looks_for_each_tool_of_a_table(workspace):
    use_table(workspace, TABLE.replace("add,run", "add,rum"))
    problems = [text for kind, text in check_up(workspace.save().root) if kind == "problem"]
    assert problems == ["'toy' has no tool rum. See `assay catalog toy`."]


def test_a_template_cannot_reach_a_hidden_tool(workspace):
    trial = workspace.attempt(arm(NAMES_ROWS, AS_NAMED, total=TOTAL) | {"hide": ["rows"]})
    assert (trial.status, trial.metrics["calls"]) == ("plan_failed", 1)
    assert "calls 'rows', which this arm does not offer" in trial.fault


@pytest.mark.parametrize(("driver", "requests"), [("sdk", None), ("client:codex", 5)])
def test_a_tool_that_a_template_names_is_searched_for_and_called(workspace, driver, requests):
    """Two calls and the answer make three requests. Each search adds one."""
    by_item = NAMES_ROWS | {"call": "{{ item }}", "each": ["run"]}
    workspace.study["arms"]["all"] = arm(NAMES_ROWS, AS_NAMED, total=TOTAL)
    workspace.attempt(arm(by_item, AS_NAMED, total=TOTAL), drivers=[driver])
    for trial in workspace.grades.trials:
        assert (trial.correct, trial.plan_followed) == (True, True), trial.fault
        assert trial.metrics.get("requests") == requests


def test_an_agent_answers_an_evaluation_file(workspace, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    monkeypatch.setattr("upstream.ANSWER", '{"answer": 50}')
    (workspace.root / "evaluation.xml").write_text(
        "<evaluation>"
        "<qa_pair><question>How many {{ rows }}?</question><answer>50</answer></qa_pair>"
        "<qa_pair><question>How many columns?</question><answer>2</answer></qa_pair>"
        "</evaluation>"
    )
    with Upstream() as provider:
        agent = {"cli": "claude", "model": "sonnet", "key_variable": "TEST_KEY"}
        workspace.config["agents"] = {"a": agent | {"endpoint": provider.url}}
        by_template = [{"call": "{{ item }}", "each": ["rows"], "args": "{{ {} }}"}]
        workspace.study = {
            "cases": "evaluation.xml",
            "arms": {"free": {"server": "toy"}, "planned": {"server": "toy", "plan": by_template}},
            "drivers": ["agent:a"],
            "budget": {"trial": {"tokens": 10**6}, "study": {"tokens": 10**7}},
            "pairs": 1,
        }
        right, wrong = run_all(workspace)
        provider.shutdown()
    assert "How many {{ rows }}?" in str(provider.requests[0][1])
    assert [trial.correct for trial in right.trials + wrong.trials] == [True, True, False, False]
    assert 'expected "2", found 50' in wrong.trials[0].fault
    assert right.trials[1].plan_followed
