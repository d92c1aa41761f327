"""Runs that are killed, crowded, starved of disk or damaged, through real Snakemake."""

import json
import os
import subprocess
import sys

import pytest
from helpers import ASSAY, ROOT, need

pytestmark = pytest.mark.slow


def test_kills_lose_and_repeat_nothing():
    subprocess.run([sys.executable, ROOT / "benchmarks/kills.py", "--kills", "5"], check=True)


def test_once_a_server_can_start_its_pairs_are_replaced(workspace):
    flag = workspace.root.with_name("broken")
    flag.touch()
    workspace.config |= {
        "servers": {"toy": workspace.toy(BROKEN_WHILE=str(flag))},
        "block_pairs": 3,
    }
    assert workspace.save().run() == 1
    assert (workspace.last.stdout + workspace.last.stderr).count("toy: no licence file") == 1
    assert "has never started" in workspace.last.stdout
    [failed] = workspace.receipts  # of whichever block Snakemake started first
    pair = json.loads(failed.read_text())["pair"]
    flag.unlink()
    assert workspace.run() == 10
    [comparison] = workspace.comparisons
    assert (comparison["verdict"], comparison["pairs"]) == ("cheaper", 5)
    assert f"Pair {pair} was replaced" in (workspace.root / "results/report.md").read_text()


def test_two_runs_never_share_a_pair(workspace):
    options = {"cwd": workspace.save().root, "stderr": subprocess.PIPE, "text": True}
    runs = [subprocess.Popen([ASSAY, "run"], **options) for _ in range(2)]
    said = "".join(run.communicate()[1] for run in runs)
    assert [run.returncode for run in runs] == [0, 0], said
    assert any(f"Waiting for this workspace, held by process {run.pid}" in said for run in runs)
    assert len(workspace.starts) == 10


def test_a_full_disk(workspace):
    need(os.getuid() == 0, "needs root, to mount a small disk")
    workspace.save()
    (workspace.root / "receipts").mkdir()
    script = """
        mount -t tmpfs -o size=24k small receipts
        "$0" run && exit 9
        mount -o remount,size=9m receipts
        "$0" run && "$0" verify
    """
    command = ["unshare", "--mount", "sh", "-c", script, ASSAY]
    done = subprocess.run(command, cwd=workspace.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "The disk is full" in done.stderr
    assert (workspace.comparisons[0]["verdict"], workspace.comparisons[0]["pairs"]) == (
        "cheaper",
        5,
    )
    assert len(set(workspace.starts)) == len(workspace.starts) <= len(workspace.trials)


def test_damage_is_named_and_the_rest_reports(workspace):
    workspace.study["pairs"] = 8
    workspace.save().run()
    assert "16 sound, 0 damaged" in workspace.assay("verify").stdout
    edited, _, cut, _, newer = workspace.receipts[:5]
    edited.write_text(edited.read_text().replace('"position":1', '"position":2'))
    cut.write_text(cut.read_text()[:99])
    newer.write_text(newer.read_text().replace('"schema_version":2', '"schema_version":7'))
    said = workspace.invoke("verify", code=1).stdout
    assert f"{edited.relative_to(workspace.root)}: it does not match its own digest" in said
    assert "format version 7" in said
    assert "13 sound, 3 damaged" in said

    assert workspace.run() == 0
    [comparison] = workspace.comparisons
    assert (comparison["verdict"], comparison["pairs"]) == ("cheaper", 5)
    assert str(cut.relative_to(workspace.root)) in workspace.last.stdout

    for blob in workspace.root.glob("receipts/**/blobs/*"):
        blob.write_text("rot")
    assert "does not match its digest" in workspace.invoke("verify", code=1).stdout
