import importlib
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT

from assay.judge.verdicts.betting import Units, mean_high
from assay.judge.verdicts.total import NewTasksEvidence, TotalEvidence


@pytest.mark.slow
def test_the_quick_calibration_meets_its_targets():
    subprocess.run(
        [sys.executable, ROOT / "benchmarks/calibration.py", "--runs", "300"], check=True
    )


@pytest.fixture
def simulation(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("total_calibration")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "runs", "longest"),
    [("one_case", 300, 100), ("suites", 200, 50), ("power", 40, 180), ("gate", 40, 200)],
)
def test_the_quick_calibration_of_the_total_meets_its_targets(simulation, table, runs, longest):
    calibration = simulation.Calibration(runs, seed=1, longest=longest)
    getattr(calibration, table)()
    assert not calibration.missed


@pytest.mark.parametrize(("new_tasks", "ceiling"), [(False, 0), (True, 0), (False, 6)])
def test_the_simulation_skips_no_reading_that_would_say_cheaper(simulation, new_tasks, ceiling):
    dice = simulation.Dice(1, "a saving", runs=4, tasks=100)
    tasks = simulation.Tasks(dice, dice.spread(0.5), 0.6, fails=(0.03, 0.02))
    rounds = [tasks.round(), tasks.round()]
    criteria = replace(simulation.CRITERIA, ceiling=ceiling)
    evidence = NewTasksEvidence if new_tasks else TotalEvidence

    def first_cheaper(run):
        cases = simulation.cases_of(np.stack(rounds, -1)[:, run])
        verdicts = (evidence(cases[:count], criteria).decide().verdict for count in range(101))
        return next((n for n, verdict in enumerate(verdicts) if verdict == "cheaper"), math.inf)

    expected = [first_cheaper(run) for run in range(4)]
    assert min(expected) < 100
    assert list(simulation.first_cheaper(rounds, criteria, new_tasks)) == expected


@pytest.mark.parametrize("ratio", [0.3, 1.5])
def test_the_bounds_hold_the_true_ratio_and_loss(simulation, ratio):
    trials = simulation.Dice(1, "bounds", 200, 80).trials(1, ratio, sd=0.5, fails=(0.1, 0.2))
    true_ratio = ratio * 0.9 / 0.8
    runs = [Units(*trials[:, run]) for run in range(200)]
    assert sum(units.ratio_high(0.05) < true_ratio for units in runs) <= 5
    assert sum(1 / units.swapped.ratio_high(0.05) > true_ratio for units in runs) <= 5
    assert sum(mean_high(units.losses, 0.05) < 0.1 for units in runs) <= 5
    assert np.median([units.ratio_high(0.05) for units in runs]) < 1.6 * true_ratio
