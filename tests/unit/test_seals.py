"""When a job stands, and which of its parts are made again."""

import os
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import write_files

from assay.base.errors import AssayError
from assay.engine.workflow import parts
from assay.engine.workflow.job import JobFailed, in_process_job
from assay.engine.workflow.seals import Inspection
from assay.measure.receipts.ledger import Ledger
from assay.prepare.oracles.facts import Facts

PART = Path("results/facts/a.json")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").write_text("1")


def job():
    return in_process_job(["in"], ["out"], SimpleNamespace(key="key"), ["log"])


def stands(key="key"):
    return Inspection().stands("out", key)


def asked(failing=None, **keys):
    """Runs a job, and returns the parts that it had to make."""
    made = []

    def make(path):
        made.append(path)
        if path == failing:
            raise AssayError("no facts")
        return Facts(facts={"size": 1e-7, "name": "één"}, oracle=keys[path])

    with pytest.raises(JobFailed) if failing else nullcontext(), job() as seal:
        parts.update("facts", Facts, keys, make, "out", seal)
    return made


@pytest.mark.parametrize("file", [Path("in"), Path("out"), PART])
def test_a_job_stands_until_its_key_or_the_content_of_a_file_changes(file):
    assert not stands()
    asked(a="1")
    os.utime(file, (0, 0))
    assert stands() and not stands("other")
    file.write_text("{}")
    assert not stands()
    file.unlink()
    assert not stands()


def test_only_stale_parts_are_made_again():
    assert asked(a="1", b="1") == ["a", "b"]
    assert asked(a="1", b="2", c="1") == ["b", "c"]
    PART.write_text(PART.read_text().replace("size", "mass"))
    assert asked(a="1", b="2", c="1") == ["a"]


def test_a_job_that_fails_keeps_its_other_parts():
    asked(a="1", b="1", failing="a")
    assert not stands()
    assert asked(a="1", b="1") == ["a"]


def test_picking_a_part_leaves_its_job_standing():
    asked(a="1")
    PART.unlink()
    parts.pick("out", PART)
    assert stands()


@pytest.mark.parametrize("file", ["pair-0001/a/receipt.json", "pair-0002/a/blobs/0a"])
def test_receipts_that_change_or_stopped_early_are_named(file):
    write_files(Path("done"), {"pair-0001/a/receipt.json": "{}"})
    ledgers = {
        "done": Ledger(cohort="", folder="done", receipts=[]),
        "cut": Ledger(cohort="", folder="cut", receipts=[], stopped="The server never started."),
    }
    with job() as seal:
        parts.list_receipts(ledgers, "out", seal)
    write_files(Path("done"), {"pair-0001/.lock": ""})
    assert Inspection().altered("out") == {"cut"}
    write_files(Path("done"), {file: "rot"})
    assert Inspection().altered("out") == {"cut", "done"}
