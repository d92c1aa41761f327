"""Counters against payloads of known size, and the guard."""

import json
import os
import subprocess
import sys

import psutil
import pytest
from helpers import ROOT, arm, code, need, unprivileged

from assay.measure.supervisor import cgroups

MIB = 2**20
ACCOUNTING = [sys.executable, ROOT / "benchmarks/accounting.py", "--json"]


def need_cgroup():
    need(cgroups.parents(os.environ.get(cgroups.SETTING))[0], "needs a writable cgroup")


def above_idle(results, name):
    return (results[name]["peak_bytes"]["value"] - results["idle"]["peak_bytes"]["value"]) / MIB


def test_a_cgroup_reads_final_counters():
    need_cgroup()
    results = json.loads(subprocess.check_output(ACCOUNTING))
    for name, size in {"spike": 300, "daemon": 100, "three": 300}.items():
        assert above_idle(results, name) == pytest.approx(size, rel=0.1), name
    for name, it in results.items():
        assert name == "idle" or it["cpu_seconds"]["value"] == pytest.approx(
            it["reported"], rel=0.1
        )
        assert it["cpu_seconds"]["state"] == it["peak_bytes"]["state"] == "final"
    assert results["eleven"]["peak_tasks"]["value"] == 11


def test_the_fallback_as_an_unprivileged_user():
    env = os.environ | ({} if os.getuid() == 0 else {cgroups.SETTING: "none"})
    results = json.loads(subprocess.check_output(unprivileged(ACCOUNTING), env=env))
    assert results["spike"]["peak_bytes"]["method"] in ("subreaper", "wait4")
    assert results["spike"]["peak_bytes"]["state"] == "sampled"
    assert results["spike"]["peak_bytes"]["value"] / MIB == pytest.approx(300, rel=0.1)
    assert results["three"]["peak_bytes"]["value"] / MIB > 290
    for name in ("daemon", "immortal", "many"):
        assert results[name]["cpu_seconds"]["value"] == pytest.approx(
            results[name]["reported"], rel=0.15
        )
    assert results["unwaited"]["cpu_seconds"]["state"] == "sampled"


@pytest.fixture(params=["cgroup", "fallback"])
def method(request, monkeypatch):
    if request.param == "cgroup":
        need_cgroup()
    else:
        monkeypatch.setenv(cgroups.SETTING, "none")
    return request.param


def test_the_whole_family_ends_and_the_harness_is_not_counted(workspace, method):
    ballast = b"x" * (200 * MIB)
    pid = workspace.root / "pid"
    source = (
        "if not os.fork():\n"
        "    os.setsid()\n"
        "    if daemon := os.fork():\n"
        f"        os.write(os.open({str(pid)!r}, os.O_CREAT | os.O_WRONLY), b'%d' % daemon)\n"
        "        os._exit(0)\n"
        "    os.execve('/bin/sleep', ['sleep', '600'], dict())\n"
        "os.wait(); time.sleep(0.3)"
    )
    trial = workspace.attempt(arm(code(source), total=50))
    assert trial.correct
    assert not psutil.pid_exists(int(pid.read_text()))
    assert trial.metrics["peak_bytes"] < len(ballast) / 2
    assert trial.grades["resources"].result == ("passed" if method == "cgroup" else "unverified")


def test_the_early_stop(workspace, method):
    grow = code("kept = b'x' * (150 << 20); time.sleep(30)")
    trial = workspace.attempt(arm(grow, total=50), limits={"stop_bytes": "100 MiB"})
    assert (trial.status, trial.grades["resources"].result) == ("stopped_early", "failed")


@pytest.mark.parametrize(
    ("limits", "source", "status"),
    [
        ({"memory_bytes": "100 MiB", "swap": False}, "b'x' * (300 << 20)", "out_of_memory"),
        ({"tasks": 4}, "while os.fork(): pass\ntime.sleep(30)", "out_of_tasks"),
    ],
)
def test_hard_limits(workspace, limits, source, status):
    need_cgroup()
    trial = workspace.attempt(arm(code(source), total=50), limits=limits)
    assert (trial.status, trial.grades["resources"].result) == (status, "failed")


def test_the_reports_profile(workspace):
    need_cgroup()
    limits = {
        "cpus": 1,
        "memory_bytes": "4 GiB",
        "stop_bytes": "3 GiB",
        "swap": False,
        "tasks": 256,
    }
    probe = code("value = len(os.sched_getaffinity(0)) * 50")
    trial = workspace.attempt(arm(probe, total="{{ r.data.value }}"), limits=limits)
    assert (trial.correct, trial.grades["resources"].result) == (True, "passed")


def test_a_limit_that_cannot_be_enforced_is_announced_first(workspace):
    workspace.config["limits"] = {"memory_bytes": "4 GiB"}
    workspace.save().run("prepare", env={cgroups.SETTING: "none"})
    assert "cannot enforce limits.memory_bytes" in workspace.last.stderr


def test_a_cgroup_that_cannot_be_used_is_announced_first(workspace, tmp_path):
    workspace.save().run("prepare", env={cgroups.SETTING: str(tmp_path)})
    assert f"{tmp_path}, where no v2 cgroup can be made" in workspace.last.stderr


def test_no_pair_starts_on_an_unfit_host(workspace):
    comparison = workspace.judge(limits={"min_free_bytes": "900 TiB", "wait_seconds": 0})
    assert "less than limits.min_free_bytes" in comparison.stopped
    assert workspace.starts == []


def test_figures_from_different_methods_are_not_compared(workspace, monkeypatch):
    need_cgroup()
    workspace.judge(primary="peak_bytes")
    monkeypatch.setenv(cgroups.SETTING, "none")
    comparison = workspace.judge(pairs=6)
    assert (comparison.ratio, comparison.verdict) == (None, "inconclusive")
    assert "different methods" in comparison.reason
