"""The labels of benchmarks/releases are well formed, and its scoring can fail. Nothing is run."""

import runpy
from types import SimpleNamespace

from helpers import ROOT

from assay.judge.findings import EXITS
from assay.judge.rules import all_rules
from assay.spec.diff_settings import DiffSettings

bench = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks/releases/run.py")))


def test_each_label_agrees_with_its_rules():
    levels = {rule.name: rule.level for rule in all_rules().values()}
    assert len({pair.name for pair in bench.PAIRS}) == len(bench.PAIRS)
    assert {pair.change for pair in bench.PAIRS} == {"none", "harmless", "harmful"}
    for pair in bench.PAIRS:
        assert len(set(pair.releases)) == 2, pair.name
        assert DiffSettings(**bench.SERVERS[pair.server]["config"]).pins, pair.name
        exits = {EXITS[levels[rule]] for rule in pair.findings} - {0}
        assert pair.exit == min(exits, default=0), pair.name
        assert pair.exit or pair.change != "harmful", pair.name


def test_scoring_counts_each_kind_of_mistake():
    harmful = bench.Pair("shop", ["1", "2"], "harmful", "", 1, {"call-broke": ["buy"]})
    harmless = bench.Pair("shop", ["2", "3"], "harmless", "", 0)
    broke = {"exit": 1, "findings": [{"rule": "call-broke", "tool": "buy", "level": "fail"}]}
    noted = {"exit": 0, "findings": [{"rule": "value-added", "tool": "buy", "level": "note"}]}
    assert bench.mistakes(harmful, broke) == bench.mistakes(harmless, noted) == []
    assert bench.mistakes(harmful, noted) == ["expected exit 1", "missing call-broke buy"]
    assert bench.mistakes(harmless, broke) == ["expected exit 0", "unexpected call-broke buy"]
    assert bench.totals([(harmful, noted), (harmless, broke), (harmless, noted)]) == [
        "Harmful that passed: 1 of 1",
        "Harmless held up: 1 of 2",
        "Wrong findings: 2",
        "Judged as labelled: 1 of 3",
    ]
