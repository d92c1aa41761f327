"""`assay profile --against`: pairing, the verdict on real bills, and what is refused."""

import json
import random
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
from helpers import invoke

from assay.judge.against.comparison import CRITERIA, compare_use
from assay.judge.against.pairing import tasks_of
from assay.judge.against.runs import Run, runs_in
from assay.judge.verdicts.pairs import Pair, Result
from assay.judge.verdicts.runs_needed import normal_scatter, rounds_needed
from assay.judge.verdicts.total import TotalEvidence
from assay.report.against import against_report
from assay.report.terminal import terminal

MODEL = "claude-sonnet-4-6"


def said(content, tokens=1000, model=MODEL, **more):
    usage = {"input_tokens": tokens, "output_tokens": 0} if tokens else None
    message = {"id": uuid4().hex, "model": model, "content": content, "usage": usage}
    return {"type": "assistant", "message": message, **more}


def asked(content, **more):
    return {"type": "user", "message": {"content": content}, **more}


def called(tool, **args):
    use = {"type": "tool_use", "id": uuid4().hex, "name": tool, "input": args}
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": "ok"}
    return [said([use]), asked([result])]


def save(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"uuid": uuid4().hex} | each) + "\n" for each in records))
    return path


def stream(path, usd, *before, **more):
    return save(path, *before, said("Done.", **more), {"type": "result", "total_cost_usd": usd})


def against(folder, *options, code=0):
    new, old = (sorted(folder.glob(f"{side}/**/*.jsonl")) for side in ("new", "old"))
    return invoke("profile", *new, "--against", *old, *options, cwd=folder, code=code)


def comparison(folder, *options):
    return json.loads(against(folder, "--json", *options).stdout)["comparison"]


def text(done):
    return " ".join(done.output.split())


def shape(tasks):
    return [
        (task.name, [run.label for run in task.old], [run.label for run in task.new])
        for task in tasks
    ]


@pytest.mark.parametrize(
    "layout",
    [
        "/{side}/{task}/run{n}/out.txt",
        "/{side}/run-{n}/{task}.jsonl",
        "/all/{side}-{task}-{n}.jsonl",
        "/all/{task}_rep{n}.{side}.jsonl",
        "/{side}/{task}/{n}/out.txt",
    ],
)
def test_names_pair_in_any_order_though_a_side_lacks_a_task(layout):
    def files(side, task):
        return [layout.format(side=side, task=task, n=n) for n in (1, 2, 10)]

    shared = ["list_issues", "list_prs"]
    old = [Run(Path(file)) for task in shared for file in files("base", task)]
    new = [Run(Path(file)) for task in [*shared, "view"] for file in files("cut", task)]
    expected = [(task, files("base", task), files("cut", task)) for task in shared]
    for seed in range(5):
        sides = [random.Random(seed).sample(side, len(side)) for side in (old, new)]
        assert shape(tasks_of(*sides)) == [*expected, ("view", [], files("cut", "view"))]


def test_numbered_tasks_are_no_repeats():
    old, new = ([Run(Path(f"/{side}/task-{n}.jsonl")) for n in (1, 2)] for side in "ab")
    assert [(len(task.old), len(task.new)) for task in tasks_of(old, new)] == [(1, 1), (1, 1)]


def test_a_question_goes_before_a_name():
    old = [Run(Path("/a/x"), "Who  wrote it?"), Run(Path("/a/y"), "When?")]
    new = [Run(Path("/b/x"), "Why?"), Run(Path("/b/y"), "who wrote\nIT?")]
    paired = [task for task in tasks_of(old, new) if task.old and task.new]
    assert shape(paired) == [("Who wrote it?", ["/a/x"], ["/b/y"])]


def test_a_sessions_questions_are_runs_and_a_subagent_is_its_callers(tmp_path):
    records = [asked("One?"), said("A."), asked("Two?"), *called("Task", prompt="Dig."), said("B.")]
    main = save(tmp_path / "s.jsonl", *records)
    side = {"isSidechain": True, "agentId": "x"}
    helper = save(
        tmp_path / "s/subagents/agent-x.jsonl", asked("Dig.", **side), said("C.", 5000, **side)
    )
    for files in ([main], [helper, main]):
        runs = {run.question: run.usd for run in runs_in(files)}
        assert runs == pytest.approx({"One?": 0.003, "Two?": 0.021})  # at $3 a million tokens
    [orphan] = runs_in([helper])
    assert orphan.usd is None


@pytest.mark.parametrize(("wrong", "verdict"), [(0, "cheaper"), (0.6, "less_correct")])
def test_the_verdict_is_that_of_assay_compare(tmp_path, wrong, verdict):
    draw = random.Random(1)
    trials, outcomes = ["case,pair,arm,correct,cost_usd"], ["\ufeffFile;Correct", ";"]
    for side, scale in (("old", 1), ("new", 0.4)):
        for task, n in np.ndindex(9, 5):
            usd = round(scale * draw.uniform(0.1, 0.15), 4)
            right = side == "old" or draw.random() >= wrong
            stream(tmp_path / f"{side}/t{task}/run{n}.jsonl", usd)
            trials.append(f"t{task},{n},{side},{right},{usd}")
            outcomes.append(f"{side}\\t{task}\\run{n}.jsonl;{'Yes' if right else 'No'}")
    (tmp_path / "trials.csv").write_text("\n".join(trials))
    (tmp_path / "graded.csv").write_text("\r\n".join(outcomes))
    options = ["--metric", "cost_usd", "--baseline", "old", "--suite", "--json"]
    [suite] = json.loads(invoke("compare", tmp_path / "trials.csv", *options).stdout)["suites"]

    found = comparison(tmp_path, *(["--outcomes", "graded.csv"] if wrong else []))
    assert (found["tasks"], found["verdict"], suite["verdict"]) == (9, verdict, verdict)
    for key in ("ratio", "low", "high"):
        assert found[key] == pytest.approx(suite[key])


@pytest.fixture
def few(tmp_path):
    for task in "ab":
        stream(tmp_path / f"old/{task}.jsonl", 0.2, *called("mcp__s__find"))
        stream(tmp_path / f"new/{task}.jsonl", 0.1, model="claude-haiku-4-5")
    return tmp_path


def test_the_report_says_what_it_lacks_and_what_changed(few):
    stream(few / "old/c.jsonl", 5)
    save(few / "new/c.jsonl", said("No usage.", tokens=0))
    report = text(against(few, "--html", "page.html"))
    assert report.startswith("The new runs are inconclusive against the old on 2 tasks")
    for words in (
        "the bill -50.0%",
        "does not know which answers were right",
        "different models",
        "1 new, as its usage is missing",
        "1 old, as the other side has no bill",
        "find 2 0 -2",
        "assumes a typical spread",
    ):
        assert words in report
    assert "the bill -50.0%" in (few / "page.html").read_text()


def test_the_parts_of_each_side_add_up_to_its_bill(few):
    found = comparison(few)
    assert sum(found["old"]["parts"].values()) == pytest.approx(0.4)
    assert sum(found["new"]["parts"].values()) == pytest.approx(0.2)


def test_a_part_that_one_side_leaves_unknown_is_not_called_new(few):
    found = compare_use([few / "old/a.jsonl"], [few / "new/a.jsonl"])
    found.old.parts, found.new.parts = {"unknown": 4.0}, {"client": 2.0, "catalog": 1.0}
    assert "unknown $4.00 $3.00 -25.0%" in " ".join(terminal(against_report(found)).split())


def test_a_partial_bill_is_no_bill(tmp_path):
    file = save(tmp_path / "s.jsonl", asked("One?"), said("A."))
    file.write_text(file.read_text() + '{"type": "assistant", "mess\n')
    assert [run.usd for run in runs_in([file])] == [None]


def test_a_subagent_of_codex_joins_the_parent_that_it_names(tmp_path):
    def rollout(name, source):
        call = {"type": "function_call", "name": f"by_{name}", "arguments": "{}", "call_id": name}
        header = {"type": "session_meta", "payload": {"id": name, "source": source}}
        return save(tmp_path / f"{name}.jsonl", header, {"type": "response_item", "payload": call})

    child = rollout("a", {"subagent": {"thread_spawn": {"parent_thread_id": "b"}}})
    runs = runs_in([child, rollout("b", "exec"), rollout("c", "exec")])
    assert [sorted(tool for _, tool in run.calls) for run in runs] == [["by_a", "by_b"], ["by_c"]]


def test_a_run_that_was_cut_short_is_named(few):
    save(few / "new/a.jsonl", *called("mcp__s__find"))
    assert "1 new run ended with no answer" in text(against(few))


def test_the_flag_can_be_repeated(few):
    words = "profile --against=old/a.jsonl --against old/b.jsonl --json new/a.jsonl new/b.jsonl"
    assert json.loads(invoke(*words.split(), cwd=few).stdout)["comparison"] == comparison(few)


def test_outcomes_by_task_and_a_run_that_has_none(few):
    (few / "o.csv").write_text("task,side,correct\na,old,1\nb,old,1\nA,new,0\nb,new,1\n")
    assert comparison(few, "--outcomes", "o.csv")["correct"] == {"old": 2, "new": 1}
    (few / "o.csv").write_text("task,correct\na,1\n")
    assert "no outcome for 2 runs" in text(against(few, "--outcomes", "o.csv"))


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("name,correct\na,1", "no column 'file' or 'task'"),
        ("file,correct\na.jsonl,1", "row 2: 'a.jsonl' is on both sides"),
        ("task,correct\na,1\na,0", "row 3: it and row 2 disagree"),
        ("file,correct\nz.jsonl,1", "no row names one of these runs"),
    ],
)
def test_a_table_that_is_unclear_is_refused(few, table, problem):
    (few / "o.csv").write_text(table)
    done = against(few, "--outcomes", "o.csv", code=None)
    assert done.exit_code
    assert problem in text(done)


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("new/a.jsonl --against old/a.jsonl old/../new/a.jsonl", "Both sides have new/a.jsonl"),
        ("x.jsonl --against y.jsonl", "No task is on both sides"),
        ("new/a.jsonl --against --json", "takes the old runs' files"),
        ("new/a.jsonl --outcomes x.jsonl", "Add --against"),
    ],
)
def test_what_cannot_be_compared_is_refused(few, words, problem):
    for name in "xy":
        save(few / f"{name}.jsonl", asked(f"What is {name}?"), said("A letter."))
    done = invoke("profile", *words.split(), cwd=few, code=None)
    assert done.exit_code
    assert problem in text(done)


def test_the_runs_needed_mostly_give_the_verdict_and_half_as_many_do_not():
    draw = random.Random(0)

    def is_shown(count):
        def run(cost):
            return Result(True, {"cost_usd": cost * draw.lognormvariate(0, 0.21)})

        pairs = [Pair(n, run(1), run(0.8)) for n in range(count)]
        return TotalEvidence([pairs], CRITERIA).decide().verdict == "cheaper"

    needed = rounds_needed(0.2, [1], [normal_scatter(0.21)], CRITERIA)
    assert sum(is_shown(needed) for _ in range(20)) >= 13
    assert sum(is_shown(needed // 2) for _ in range(20)) <= 7
