"""Simulates the whole verdict, read after every pair. Fails if it misses a target.

Usage: python benchmarks/calibration.py [--runs 2000] [--seed 1]
"""

import argparse
import math
import random
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from assay.judge.verdicts.criteria import Criteria
from assay.judge.verdicts.pairs import Pair, Result
from assay.judge.verdicts.typical import Evidence

PAIRS = 40
SD = 0.25  # of a pair's log ratio
ARM_SD = SD / math.sqrt(2)
TARGET = 0.05
HEADINGS = {
    "cost": "Ever `cheaper` or `costlier`",
    "cheaper": "Ever `cheaper`",
    "cheaper from 20": "The same, with `min_pairs: 20`",
    "accuracy": "Ever a change in accuracy",
}


@dataclass(frozen=True)
class Draw:
    """Describes one trial that is about to be simulated."""

    chance: random.Random
    candidate: bool
    second: bool
    time: int

    def noise(self, sd: float = ARM_SD) -> float:
        return math.exp(self.chance.gauss(0, sd))

    def one_in(self, n: float) -> bool:
        return self.chance.random() < 1 / n


Scenario = Callable[[Draw], tuple[float, bool]]  # gives a cost, and whether it was correct


def heavy_tails(draw: Draw) -> tuple[float, bool]:
    t3 = draw.chance.gauss(0, 1) / math.sqrt(draw.chance.gammavariate(1.5, 2) / 3)
    return math.exp(ARM_SD * t3 / math.sqrt(3)), True


def gives_up_when_costly(draw: Draw) -> tuple[float, bool]:
    """Its correct answers look cheap, because its costly ones are missing."""
    cost = draw.noise()
    if draw.candidate:
        return (0.1, False) if cost > 1.1 else (cost, True)
    return cost, not draw.one_in(10)


def real_saving(draw: Draw) -> tuple[float, bool]:
    return draw.noise() * (0.6 if draw.candidate else 1), True


NO_EFFECT: dict[str, Scenario] = {
    "Normal noise": lambda draw: (draw.noise(), True),
    "Heavy tails (t, 3 degrees of freedom)": heavy_tails,
    "Running second saves 30%": lambda draw: (draw.noise() * (0.7 if draw.second else 1), True),
    "Drift of 3% a trial": lambda draw: (draw.noise() * 1.03**draw.time, True),
    "Unequal variances (SD 0.05 and 0.5)": lambda draw: (
        draw.noise(0.5 if draw.candidate else 0.05),
        True,
    ),
    "Both arms fail 20%": lambda draw: (draw.noise(), not draw.one_in(5)),
    "Both arms fail 50%": lambda draw: (draw.noise(), not draw.one_in(2)),
    "Both arms cost 4 times as much 1 time in 10": lambda draw: (
        draw.noise() * (4 if draw.one_in(10) else 1),
        True,
    ),
}
# The candidate really is less correct, so only `cheaper` is a false claim.
GIVES_UP: dict[str, Scenario] = {
    "Candidate gives up 30% at a tenth of the cost": lambda draw: (
        (0.1, False) if draw.candidate and draw.one_in(10 / 3) else (draw.noise(), True)
    ),
    "Candidate gives up its costliest 30%; baseline fails 10%": gives_up_when_costly,
}
BLOW_UPS: dict[str, Scenario] = {
    "Candidate costs 0.8, but 4 one time in 10: 12% more in all": lambda draw: (
        draw.noise(0.05) * ((4 if draw.one_in(10) else 0.8) if draw.candidate else 1),
        True,
    ),
}


def pairs_of(scenario: Scenario, chance: random.Random, count: int) -> list[Pair]:
    pairs = []
    for n in range(count):
        baseline_first = n % 2 == 0
        results = []
        for candidate in (False, True):
            second = candidate == baseline_first
            cost, correct = scenario(Draw(chance, candidate, second, 2 * n + second))
            results.append(Result(correct, {"cost": cost}))
        pairs.append(Pair(n + 1, *results, baseline_first))
    return pairs


def claims(pairs: list[Pair], metric: str = "cost") -> set[str]:
    """Returns all that is claimed at any reading, with the most lenient `min_pairs`."""
    found = set()
    for n in range(1, len(pairs) + 1):
        verdict = Evidence(pairs[:n], Criteria(metric, min_pairs=5)).decide().verdict
        if verdict in ("cheaper", "costlier"):
            found |= {verdict, "cost"}
        if verdict in ("less_correct", "more_correct"):
            found.add("accuracy")
        if verdict == "cheaper" and n >= 20:
            found.add("cheaper from 20")
    return found


def calibrate(runs: int, seed: int) -> list[str]:
    """Prints the table, and returns the targets that were missed."""
    missed = []
    print(f"| Scenario | {' | '.join(HEADINGS.values())} |")
    print("|---|--:|--:|--:|--:|")
    for scenarios, false_claims in (
        (NO_EFFECT, ("cost", "accuracy")),
        (GIVES_UP, ("cheaper",)),
        (BLOW_UPS, ()),
    ):
        for name, scenario in scenarios.items():
            chance = random.Random(f"{seed} {name}")
            seen = Counter()
            for _ in range(runs):
                seen.update(claims(pairs_of(scenario, chance, PAIRS)))
            cells = (f"{seen[claim] / runs:.1%}" for claim in HEADINGS)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            missed += [f"{name}: {claim}" for claim in false_claims if seen[claim] > TARGET * runs]

    chance = random.Random(seed)
    found = sum("cheaper" in claims(pairs_of(real_saving, chance, 10)) for _ in range(runs))
    power = found / runs
    print(f"\nA 40% saving is found by 10 pairs in {power:.1%} of runs.")
    if power < 0.9:
        missed.append("power")
    return missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    missed = calibrate(**vars(parser.parse_args()))
    if missed:
        sys.exit(f"Missed: {'; '.join(missed)}")
