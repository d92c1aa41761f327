"""The speed benchmark's own fixtures stay sound. No time is checked."""

import importlib

import pytest
from helpers import ROOT

pytestmark = pytest.mark.slow


def test_copied_receipts_all_count(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    speed = importlib.import_module("speed")
    workspace = speed.with_receipts(tmp_path / "copies", 20, distinct=True)
    speed.regraded(workspace)
    [comparison] = workspace.comparisons
    assert (comparison["pairs"], comparison["damaged"]) == (10, [])
