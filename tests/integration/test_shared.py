"""Cohorts that run in one process share what is costly, and keep every guard."""

import psutil
import pytest
from helpers import TOTAL, arm, rows

from assay.base.errors import AssayError
from assay.measure.trials.pairs import PairRunner
from assay.measure.trials.shared import Shared
from assay.prepare.runtimes.runtime import freeze
from assay.spec.load import load


@pytest.fixture
def shared():
    with Shared() as held:
        yield held


def runners(workspace, shared):
    """Yields a runner for each of two cases, made only when its turn comes, as a job does."""
    workspace.study["pairs"] = 1
    workspace.study["cases"] = [
        {"name": name, "params": {"fault": fault}, "expect": {"total": 50}}
        for name, fault in (("first", "none"), ("second", "no-tools"))
    ]
    cohorts = load(workspace.save().root).cohorts()
    runtime = freeze(workspace.root, "toy", cohorts[0].servers["all"])
    return (PairRunner(each, dict.fromkeys(each.names.arms, runtime), shared) for each in cohorts)


def finish(runner):
    with runner:
        ledger = runner.resume()
        runner.extend(ledger, pairs=1)
        return ledger


def keepers():
    children = psutil.Process().children()
    return {child.pid for child in children if "assay.measure.supervisor.keeper" in child.cmdline()}


def test_cases_share_a_keeper_and_a_listing(workspace):
    workspace.study["arms"]["one"] = arm(rows(limit=1), total=TOTAL) | {"tools": ["rows"]}
    seen = []
    with Shared() as shared:
        for runner in runners(workspace, shared):
            assert finish(runner).whole_pairs() == {1}
            seen.append(keepers())
    assert len(seen[0]) == 1 and seen[0] == seen[1]
    assert not keepers()
    assert len(workspace.starts) == 4 + 1


def test_a_server_that_each_case_starts_differently_is_listed_for_each(workspace, shared):
    workspace.config["servers"]["toy"] = workspace.toy(FAULT="{{ params.fault }}")
    workspace.study["arms"]["one"] = arm(rows(limit=1), total=TOTAL) | {"tools": ["rows"]}
    first, second = runners(workspace, shared)
    finish(first)
    with pytest.raises(AssayError, match="has no tool 'rows'"):
        finish(second)


def test_an_edit_between_two_cases_is_noticed(workspace, shared):
    waiting = runners(workspace, shared)
    finish(next(waiting))
    with (workspace.root / "toy.py").open("a") as source:
        source.write("# edited\n")
    with pytest.raises(AssayError, match=r"changed during the run: toy\.py"):
        finish(next(waiting))
    assert len(workspace.receipts) == 2


def test_a_fixture_edited_between_two_cases_is_noticed(workspace, shared):
    (workspace.root / "data.txt").write_text("old")
    workspace.study["fixtures"] = ["data.txt"]
    waiting = runners(workspace, shared)
    finish(next(waiting))
    (workspace.root / "data.txt").write_text("newer")
    with pytest.raises(AssayError, match=r"A fixture of \S+ changed during the run"):
        finish(next(waiting))
