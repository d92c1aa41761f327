"""A study takes its cases from a calls file, and they mean what they mean to `assay diff`."""

import json

import pytest
from helpers import write_files

from assay.base.errors import AssayError
from assay.engine.stages import run_cohort, try_arm
from assay.spec.load import load

FILE = ".assay/calls.yaml"


def cohorts(workspace, calls, **settings):
    write_files(workspace.root, {FILE: calls})
    arms = {"whole": {"server": "toy"}, "lean": {"server": "toy"}}
    workspace.study = {"cases": FILE, "arms": arms, "pairs": 1} | settings
    return load(workspace.save().root).cohorts()


def test_every_form_of_a_case_is_read(workspace, capsys):
    one, listed, full = cohorts(
        workspace,
        "One step: {call: rows}\n"
        "listed: [{call: rows, as: r}, {call: rows, args: {limit: '{{ r.data.total }}'}}]\n"
        "aside: {skip: later, plan: [{call: run}]}\n"
        "full: {question: 'What is {{ x }}?', plan: [{call: rows}], said: Row 7, imported: ab}\n",
    )
    assert [each.case.name for each in (one, listed, full)] == ["One-step", "listed", "full"]
    assert [len(each.study.arms["lean"].plan) for each in (one, listed, full)] == [1, 2, 1]
    assert (full.study.question, full.case.said) == ('{{ "What is {{ x }}?" }}', "Row 7")
    assert one.case.trusts_baseline
    assert "no figure of the study: aside" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("calls", "said"),
    [
        ("a: {call: x}\nb c:\n  - call: x\n    arg: {}", r":4: b c\[0\].arg: .*'args'"),
        (
            "a: {skip: true, plan: [{call: x}]}\nb:\n- call: x\n- {call: x, args: '{{ no }}'}",
            r":4: b\[1\].args: .*no",
        ),
        ("a: {call: x}\nb:\n  call: x\n  when: always", ":4: b.when: a condition"),
        ("a: {skip: true, plan: [{call: x}]}", ":1: there is no case to run"),
        ("- {name: a}", ":1: each case needs a name"),
    ],
)
def test_a_slip_is_told_with_the_calls_files_line(workspace, calls, said):
    with pytest.raises(AssayError, match=f"^{FILE}{said}"):
        cohorts(workspace, calls)


def writing_case(witness):
    step = {"call": "run", "args": {"code": f"open('{witness}', 'a').close()"}}
    return json.dumps({"w": {"if_read_only": True, "plan": [step]}})


def marking_server(workspace):
    toy = (workspace.root / "toy.py").read_text()
    marked = toy.replace('"name": "run",', '"name": "run", "annotations": {"readOnlyHint": True},')
    (workspace.root / "marked.py").write_text(marked)
    workspace.config["servers"]["marked"] = workspace.toy() | {"args": ["-S", "marked.py"]}


@pytest.mark.parametrize("servers", [("toy", "toy"), ("marked", "toy"), ("toy", "marked")])
def test_a_tool_that_either_side_does_not_mark_is_not_called(workspace, tmp_path, servers):
    marking_server(workspace)
    arms = {name: {"server": server} for name, server in zip("ab", servers, strict=True)}
    [cohort] = cohorts(workspace, writing_case(tmp_path / "written"), arms=arms)
    _, comparison = run_cohort(cohort)
    assert "not marked read-only on both sides: run" in comparison.stopped
    unmarked = "ab"[servers.index("toy")]
    with pytest.raises(AssayError, match="`allow`"), try_arm(cohort, unmarked):
        pass
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize(
    "settings", [{"allow": ["run"]}, {"arms": {arm: {"server": "marked"} for arm in "ab"}}]
)
def test_a_marked_or_allowed_tool_is_called(workspace, tmp_path, settings):
    marking_server(workspace)
    [cohort] = cohorts(workspace, writing_case(tmp_path / "written"), **settings)
    _, comparison = run_cohort(cohort)
    assert (comparison.stopped, comparison.pairs_run) == (None, 1)
    assert (tmp_path / "written").exists()
