"""Ways in which a candidate could look cheaper than it is."""

import re
import shutil

import pytest
from helpers import TOTAL, arm, code, rows

from assay.cost.submitted import submitted
from assay.replies.reply import Reply


def test_a_null_error_hides_no_result():
    reply = Reply({"error": None, "result": {"content": [{"type": "text", "text": "long"}]}})
    assert (reply.error, reply.text) == (False, "long")


def test_a_clipped_embedded_resource_is_not_whole():
    long = " ".join(map(str, range(5000)))
    blocks = [{"type": "text", "text": "Here:"}, {"type": "resource", "resource": {"text": long}}]
    assert (
        submitted(Reply({"result": {"content": blocks}}), f"Here:\n{long[:999]}").state == "clipped"
    )


def test_a_setting_from_the_environment_is_in_the_fingerprint_but_a_key_is_not(
    workspace, monkeypatch
):
    workspace.config["servers"]["toy"] = workspace.toy(N="${N}", API_KEY="${K}")
    cohorts = []
    for n, key in ("1a", "1b", "2b"):
        monkeypatch.setenv("N", n)
        monkeypatch.setenv("K", key)
        cohorts.append(workspace.judge(pairs=1).cohort)
    assert cohorts[0] == cohorts[1] != cohorts[2]


@pytest.fixture
def crashed_once(workspace):
    """The candidate crashes in pair 2, where it runs first."""
    crash = code(f"len(open({str(workspace.log)!r}).readlines()) == 3 and os._exit(1)", "x")
    workspace.study["arms"]["one"] = arm(crash, rows(limit=1), total=TOTAL)
    assert workspace.judge(pairs=6, primary="reply_tokens").verdict == "inconclusive"
    return workspace.receipts[3].parent


def test_a_failure_still_counts_when_its_partner_never_ran(workspace, crashed_once):
    shutil.rmtree(crashed_once.with_name("all"))
    register = crashed_once.parents[1] / "begun.txt"  # as a kill between the two trials leaves it
    register.write_text(re.sub(r"\n2 all .*", "", register.read_text()))
    comparison = workspace.judge()
    assert (comparison.pairs, comparison.verdict) == (6, "inconclusive")
    assert "failed 1" in comparison.reason


def test_a_deleted_receipt_is_damage_and_is_not_run_again(workspace, crashed_once):
    (crashed_once / "receipt.json").unlink()
    assert "pair-0002/one" in workspace.judge().damaged[0]
    assert len(workspace.starts) == 12


def test_sources_behind_a_link_are_fingerprinted(workspace):
    for name in ("src", "lib"):
        (workspace.root / name).mkdir()
    (workspace.root / "src/lib").symlink_to("../lib")
    (workspace.root / "lib/loop").symlink_to("../src")
    workspace.config["servers"]["toy"]["sources"] = ["src"]
    before = workspace.judge(pairs=1).cohort
    (workspace.root / "lib/x.py").write_text("edited")
    assert workspace.judge().cohort != before


def test_half_a_surrogate_pair_does_not_stop_the_report(workspace):
    half = {
        "call": "echo",
        "args": {"result": {"content": [{"type": "text", "text": r'"\ud83d"'}]}},
    }
    trial = workspace.attempt(arm(half | {"as": "r"}, total="{{ r.data }}"))
    assert r"\ud83d" in trial.fault and workspace.grades.model_dump_json()
