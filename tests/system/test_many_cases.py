"""A study of several cases through real Snakemake: its jobs, an added case, and early stopping."""

import json

import pytest

pytestmark = pytest.mark.slow


def cases(count):
    oracle = {"command": ["sh", "oracle.sh", "{{ params.n }}"]}
    return [{"name": f"c{n}", "params": {"n": n}, "oracle": oracle} for n in range(count)]


def jobs_of(workspace):
    """Each job leaves one log."""
    logs = workspace.root / "logs"
    return {log.relative_to(logs) for log in logs.rglob("*.log")}


def test_cases_share_jobs_stop_together_and_an_added_one_runs_alone(workspace):
    root = workspace.root
    (root / "oracle.sh").write_text("echo $1 >> asked; echo '{\"total\": 50}'")
    workspace.study |= {"cases": cases(2), "claim": "total", "pairs": {"max": 20}}
    # Three rounds that agree make a scripted study repeatable.
    assert workspace.save().run() == 2 * 3 * 2
    receipts = [json.loads(file.read_text()) for file in workspace.receipts]
    pair_of = {receipt["scratch"]: receipt["pair"] for receipt in receipts}
    assert [pair_of[start] for start in workspace.starts] == [1] * 4 + [2] * 4 + [3] * 4
    jobs = jobs_of(workspace)

    workspace.study["cases"] = cases(5)
    assert workspace.save().run() == 3 * 3 * 2
    assert jobs_of(workspace) == jobs
    assert sorted((root / "asked").read_text().split()) == ["0", "1", "2", "3", "4"]
    [suite] = json.loads((root / "results/summary.json").read_text())["suites"]
    assert (suite["verdict"], suite["cases"], suite["pairs"]) == ("cheaper", 5, 15)

    # A copy that `all` left does not pass for current when it is asked for.
    target = "results/facts/study/c1.json"
    assert json.loads((root / target).read_text())["facts"] == {"total": 50}
    (root / "oracle.sh").write_text("echo '{\"total\": 51}'")
    assert workspace.run(target) == 0
    assert json.loads((root / target).read_text())["facts"] == {"total": 51}
