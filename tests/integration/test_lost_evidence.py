"""Pairs that went badly cannot be deleted or swapped for better ones without a trace."""

import json
import shutil

import pytest
from evidence import judge
from helpers import arm, code

from assay.base.files import digest
from assay.judge.findings import Exit
from assay.measure.receipts.verify import verify


def flaky(counter):
    """Answers wrongly in every other trial."""
    source = (
        f"open({str(counter)!r}, 'a').write('.'); "
        f"value = 50 if os.path.getsize({str(counter)!r}) % 2 else 0"
    )
    return arm(code(source), total="{{ r.data.value }}")


@pytest.fixture
def cohort(workspace, tmp_path):
    workspace.study["arms"]["one"] = flaky(tmp_path / "counter")
    assert workspace.judge(pairs=5, min_pairs=5).verdict == "inconclusive"
    return workspace.receipts[0].parents[2]


def damage(workspace):
    found = verify(workspace.root / "receipts")
    return {"/".join(file.parts[-3:-1]): problem for file, problem in found if problem}


@pytest.mark.parametrize("what", ["", "/one"])
def test_deleted_failures_are_named_and_never_make_a_candidate_cheaper(workspace, cohort, what):
    for pair in (2, 4):
        shutil.rmtree(f"{cohort}/pair-000{pair}{what}")
    assert (workspace.judge().pairs_run, len(workspace.starts)) == (3, 10)
    comparison = workspace.judge(pairs=7, tolerance=0.2)  # allows the failure that pair 6 adds
    assert (comparison.verdict, judge(comparison, None)) == ("inconclusive", Exit.BROKEN)
    assert {"pair-0002/one", "pair-0004/one"} <= damage(workspace).keys()


def test_the_last_pair_is_missed_too(workspace, cohort):
    shutil.rmtree(cohort / "pair-0005")
    assert (len(workspace.judge().damaged), len(workspace.starts)) == (2, 10)


@pytest.mark.parametrize("what", ["", "/one"])
def test_receipts_from_another_run_are_refused(workspace, cohort, tmp_path, what):
    first = shutil.move(cohort, tmp_path / "first run")
    assert workspace.judge().damaged == []  # the cohort was discarded on purpose
    shutil.copytree(f"{first}/pair-0001{what}", f"{cohort}/pair-0001{what}", dirs_exist_ok=True)
    assert "another run" in damage(workspace)["pair-0001/one"]
    assert judge(workspace.judge(), None) == Exit.BROKEN


def test_a_lost_register_is_damage(workspace, cohort):
    (cohort / "begun.txt").unlink()
    assert (len(workspace.judge().damaged), len(workspace.starts)) == (10, 10)


def test_receipts_of_version_1_open_whole_and_are_then_watched(workspace, cohort):
    (cohort / "begun.txt").unlink()
    for file in workspace.receipts:
        receipt = json.loads(file.read_text()) | {"schema_version": 1, "sha256": ""}
        del receipt["pair_id"], receipt["edits"]
        receipt["sha256"] = digest(json.dumps(receipt).encode() + b"\n")
        file.write_text(json.dumps(receipt) + "\n")
    assert (workspace.judge().damaged, damage(workspace)) == ([], {})
    shutil.rmtree(cohort / "pair-0002")
    assert (len(workspace.judge().damaged), len(workspace.starts)) == (2, 10)
