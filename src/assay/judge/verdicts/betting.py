"""Bounds on totals that stay valid however often they are read as units are added.

This is the betting sequence of Waudby-Smith and Ramdas (arXiv 2010.09686). We bet that a mean gain
is above zero. If it is not, then by Ville's inequality the wealth seldom grows much.

Units lie along the last axis of an array. Earlier axes hold separate bets, which cost little more
than one: the many values that a search tries, or the many runs of a simulation.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Truths = NDArray[np.bool_]

WEIGHT_OF_STAKE = {0.99: 0.7, 0.5: 0.2, 0.2: 0.1}
UNSEEN = 3  # we allow for an unseen unit that costs this many baseline means,
HEADROOM = 1.5  # or this many times the dearest unit that was seen
WIDEST = 1000  # a bound further than this factor from the ratio is as good as none
# A search keeps one of these slices of its range, this many times over.
SLICES = np.linspace(0, 1, 17)[1:]
SEARCHES = 5


def wins(gains: Floats, alpha: float) -> Truths:
    """Tells whether the mean gain is shown to be above zero. No gain may be below -1."""
    wealth = sum(
        weight * np.exp(np.minimum(np.log1p(stake * gains).sum(-1), 50))
        for stake, weight in WEIGHT_OF_STAKE.items()
    )
    return np.asarray(wealth) >= 2 / alpha


def mean_is_below(scores: Floats, bound: Floats | float, alpha: float) -> Truths:
    """No score may be above 1."""
    return wins((bound - scores) / (1 - bound), alpha)


def mean_high(scores: Floats, alpha: float) -> float:
    """Returns an upper bound on the mean of scores, none of which is above 1."""
    return _mean_high(np.sort(scores).tobytes(), alpha)


@lru_cache(maxsize=256)  # most small cohorts have the same scores
def _mean_high(packed: bytes, alpha: float) -> float:
    scores = np.frombuffer(packed)
    top = 1 - 1e-9
    found = _smallest(
        lambda bounds: mean_is_below(scores, bounds, alpha), min(float(scores.mean()), top), top
    )
    return 1 if found is None else round(found, 5)


@dataclass(frozen=True)
class Units:
    """Holds what each pair, or each task on average, cost in each arm, and how correct it was."""

    baseline_cost: Floats
    candidate_cost: Floats
    baseline_correct: Floats
    candidate_correct: Floats
    headroom: float = HEADROOM
    ceiling: float = 0  # if not zero, we allow for an unseen trial that costs this much

    @property
    def swapped(self) -> "Units":
        return Units(
            self.candidate_cost,
            self.baseline_cost,
            self.candidate_correct,
            self.baseline_correct,
            self.headroom,
            self.ceiling,
        )

    @property
    def losses(self) -> Floats:
        return self.baseline_correct - self.candidate_correct

    def ratio_is_below(self, bound: Floats | float, alpha: float) -> Truths:
        """Bets on the ratio of cost per correct answer. No column may be all zeros."""
        _, sizes, charges = self._terms
        return wins(np.minimum(1, bound * sizes - charges), alpha)

    def ratio_high(self, alpha: float) -> float | None:
        """Returns an upper bound on that ratio, or None while it is unbounded."""
        ratio = self._terms[0].item()
        found = _smallest(
            lambda logs: self.ratio_is_below(np.exp(logs), alpha),
            math.log(ratio),
            math.log(WIDEST * ratio),
        )
        return None if found is None else math.exp(found)

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats]:
        """Returns the ratio, and each unit's size and charge as shares of the worst charge."""
        columns = (
            self.baseline_cost,
            self.candidate_cost,
            self.baseline_correct,
            self.candidate_correct,
        )
        before, after, right_before, right_after = (
            column.mean(-1, keepdims=True) for column in columns
        )
        ratio = (after / right_after) / (before / right_before)
        # One more failure costs as much as a correct answer does.
        failures = self.baseline_correct / right_before - self.candidate_correct / right_after
        charges = ratio * (self.candidate_cost / after + failures)
        dearest = charges.max(-1, keepdims=True)
        if self.ceiling:
            worst = np.maximum(dearest, ratio * (self.ceiling / after + 1 / right_before))
        else:
            worst = np.maximum(UNSEEN, self.headroom * dearest)
        return ratio, self.baseline_cost / (before * worst), charges / worst


def _smallest(holds: Callable[[Floats], Truths], low: float, high: float) -> float | None:
    """Finds the value from which `holds` is true, erring upwards. It is given a column of them."""
    for search in range(SEARCHES):
        values = low + (high - low) * SLICES
        held = holds(values[:, None])
        if not held.any():
            return high if search else None
        first = int(held.argmax())
        low, high = (float(values[first - 1]) if first else low), float(values[first])
    return high
