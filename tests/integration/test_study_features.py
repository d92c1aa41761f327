"""Warm repeats, order, probes, optional artifacts and other ways to compare."""

import hashlib
import json
import subprocess
import sys

import pytest
from helpers import TOTAL, Workspace, arm, bundled, code, echo, regrade, rows

from assay.prepare.corpus.cache import MIRROR, fetch
from assay.replies.reply import Reply
from assay.spec.pins import Artifact


def test_warm_repeats_are_timed_apart_and_must_be_right(workspace):
    slow_once = code("time.sleep(0 if hasattr(sys, 'warm') else 0.3); sys.warm = 1; value = 50")
    trial = workspace.attempt(arm(slow_once, total="{{ r.data.value }}"), warm=5)
    assert (trial.correct, trial.metrics["calls"]) == (True, 1)
    assert len(workspace.receipt(trial)["times"]["warm"]) == 5
    assert trial.metrics["call_seconds"] >= 0.3
    assert "warm_seconds" in trial.metrics

    drifts = code("sys.n = getattr(sys, 'n', 0) + 1; value = 50 if sys.n < 3 else 0")
    trial = workspace.attempt(arm(drifts, total="{{ r.data.value }}"))
    assert trial.grades["facts"].reason == "in warm repeat 2, total: expected 50, found 0"


def test_a_random_order_is_seeded(workspace, tmp_path):
    def order(workspace, seed):
        workspace.judge(order="random", seed=seed, pairs=8)
        return [trial.arm for trial in workspace.grades.trials if trial.position == 1]

    first = order(workspace, 731)
    assert first == order(Workspace(tmp_path / "other"), 731) != order(workspace, 2)
    assert set(first) == {"all", "one"} and first != ["all", "one"] * 4


def test_a_bare_command_is_timed_beside_the_call(workspace):
    trial = workspace.attempt(arm(rows(), total=TOTAL) | {"bare": ["sleep", "0.2"]})
    assert trial.metrics["bare_seconds"] >= 0.19
    trial = workspace.attempt(arm(rows(), total=TOTAL) | {"bare": ["false"]})
    assert "bare_seconds" not in trial.metrics


@pytest.mark.slow
def test_probes_and_absent_artifacts_stay_out_of_comparisons(workspace, tmp_path):
    refuse = echo("x", isError=True, content=[{"type": "text", "text": "invalid_format"}])
    for each in workspace.study["arms"].values():
        each["plan"].insert(0, refuse | {"when": "{{ params.get('bad') }}"})
    workspace.corpus["rare"] = {
        "mirrored": "a",
        "sha256": hashlib.sha256(b"a").hexdigest(),
        "optional": True,
    }
    workspace.study["cases"] = [
        {"name": "refused", "params": {"bad": True}, "refusal": "invalid_format"},
        {"name": "admitted", "refusal": "invalid_format"},
        {"name": "rare", "artifact": "rare", "expect": {"total": 50}},
    ]
    assert workspace.save().run() == 4
    summary = json.loads((workspace.root / "results/summary.json").read_text())
    assert [probe["passed"] for probe in summary["probes"]] == [True, False]
    assert (summary["comparisons"], summary["unverified"]) == ([], ["study/rare"])

    (tmp_path / "mirror").mkdir()
    (tmp_path / "mirror/any name").write_bytes(b"a")
    assert workspace.run(env={MIRROR: str(tmp_path / "mirror")}) == 10
    assert workspace.comparisons[0]["verdict"] == "cheaper"


def test_a_git_blob_id_is_a_pin_that_a_mirror_can_meet(tmp_path, monkeypatch):
    (tmp_path / "mirror").mkdir()
    (tmp_path / "mirror/decoy").write_bytes(b"other")
    (tmp_path / "mirror/x").write_bytes(b"hello\n")
    monkeypatch.setenv(MIRROR, str(tmp_path / "mirror"))
    monkeypatch.setenv("ASSAY_NO_DOWNLOAD", "1")
    blob = "ce013625030ba8dba906f756967f9e9ca394464a"  # from `echo hello | git hash-object --stdin`
    pin = Artifact(github="o/r", commit="0" * 40, member="a/hello.txt", git_blob=blob)
    assert fetch(tmp_path, "a", pin).read_bytes() == b"hello\n"


@pytest.mark.parametrize(
    ("way", "fact", "right", "wrong"),
    [
        ("set", [1, {"a": 2}], [{"a": 2}, 1], [{"a": 2}, True]),
        ({"tolerance": 0.1}, [1, 2.5], [1.1, 2.45], [1, 2.65]),
        ("pattern", r"v\d+", "v12", "v12 or so"),
    ],
)
def test_other_ways_to_compare(workspace, way, fact, right, wrong):
    workspace.study["cases"][0]["expect"] = {"x": fact}
    workspace.study["arms"]["all"] = arm(rows(), x=right)
    workspace.attempt(arm(rows(), x=wrong), grading={"compare": {"x": way}})
    assert [trial.correct for trial in workspace.grades.trials] == [True, False]


def test_the_unknowns_study(workspace):
    [(_, facts, grades)] = bundled(workspace, "studies/unknowns.yaml", "ten-of-200").values()
    assert (facts["total"], len(facts["heads"])) == (200, 10)
    assert {head["revision"] for head in facts["heads"]} == {1, 2, 3}
    by_arm = {trial.arm: trial for trial in grades.trials}
    assert all(trial.correct and trial.metrics["warm_seconds"] for trial in grades.trials)
    assert by_arm["page"].metrics["reply_bytes"] < by_arm["complete"].metrics["reply_bytes"] / 10


def test_evidence_and_the_servers_command_line(workspace, artifact, wabt):
    [(cohort, facts, grades)] = bundled(
        workspace, "studies/wasm-interface.yaml", "tree-sitter"
    ).values()
    assert [trial.correct for trial in grades.trials] == [True, True]
    answer = {}

    def forge(given, replies, keep=False):
        answer.update(given)
        forged = Reply(json.loads(json.dumps(replies[0].message)))
        forged.data["result"]["wat_bytes"] += 1
        replies[:] = [*replies, forged] if keep else [forged]

    complete = grades.trials[0]
    assert regrade(cohort, facts, complete, forge)["citations"] == "failed"
    assert (
        regrade(cohort, facts, complete, lambda *said: forge(*said, keep=True))["citations"]
        == "passed"
    )

    arguments = json.dumps({"path": str(artifact("tree-sitter"))})
    command = [sys.executable, "-m", "assay_server", "inspect_wasm_artifact", arguments]
    printed = json.loads(subprocess.check_output(command, env={"PATH": str(wabt)}))
    assert (printed["evidence_id"], printed["result"]["export_count"]) == (
        answer["evidence_id"],
        156,
    )
