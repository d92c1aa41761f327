"""How many pairs a suite needs to show a saving of a given size, by simulating its own verdict."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from assay.judge.verdicts.betting import Floats, Units, mean_is_below
from assay.judge.verdicts.criteria import Criteria
from assay.judge.verdicts.pairs_needed import HORIZON

POWER = 0.8
SIMULATIONS = 200
TYPICAL_SPREAD = 0.21  # the median among repeats of published runs on GitHub's server


def scatter_of(arms: Sequence[Sequence[float]]) -> Floats | None:
    """Returns how far the log cost of each of a task's repeats lies from its arm's mean."""
    logs = [np.log(costs) for costs in arms if len(costs) > 1]
    # A few values lie nearer to their own mean than to the true one.
    scaled = [(each - each.mean()) * math.sqrt(len(each) / (len(each) - 1)) for each in logs]
    return np.concatenate(scaled) if scaled else None


def normal_scatter(spread: float) -> Floats:
    normal = NormalDist(0, spread or 1e-12)
    return np.array([normal.inv_cdf((n + 0.5) / 100) for n in range(100)])


def rounds_needed(
    saving: float, costs: Sequence[float], scatters: Sequence[Floats], criteria: Criteria
) -> int | None:
    """Returns the runs of each task on each side, if every answer is right. None is too many."""
    bills = [
        cost * np.exp(scatter) / np.exp(scatter).mean()
        for cost, scatter in zip(costs, scatters, strict=True)
    ]
    rounds = math.ceil(criteria.min_pairs / len(costs))
    while rounds * len(costs) <= HORIZON:
        if _power(saving, bills, rounds, criteria) >= POWER:
            return rounds
        rounds = math.ceil(rounds * 1.1)
    return None


def _power(saving: float, bills: Sequence[Floats], rounds: int, criteria: Criteria) -> float:
    if not mean_is_below(np.zeros(rounds * len(bills)), criteria.max_loss, criteria.alpha):
        return 0
    random = np.random.default_rng(0)
    drawn = [random.choice(task, (2, SIMULATIONS, rounds)) for task in bills]
    before, after = np.concatenate(drawn, axis=-1)
    right = np.ones_like(before)
    units = Units(before, after * (1 - saving), right, right)
    return float(units.ratio_is_below(1, criteria.alpha).mean())
