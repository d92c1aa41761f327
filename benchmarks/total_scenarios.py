"""Simulated studies for the verdict on the total. The baseline's mean cost is 1."""

import math
import zlib
from statistics import NormalDist

import numpy as np

BUDGET = 100
NORMAL = NormalDist()


class Dice:
    """Draws one value for each task of each run. Trials are four such arrays, stacked."""

    def __init__(self, seed, name, runs, tasks):
        self.chance = np.random.default_rng([seed, zlib.crc32(name.encode())])
        self.shape = (runs, tasks)

    def spread(self, sd):
        """Draws lognormal factors whose mean is 1."""
        return self.chance.lognormal(-(sd**2) / 2, sd, self.shape)

    def sometimes(self, rate, then, otherwise):
        return np.where(self.chance.random(self.shape) < rate, then, otherwise)

    def trials(self, before=1, after=1, sd=0.25, fails=(0, 0), budget=math.inf):
        """`sd` is that of a pair's log ratio. A trial that reaches its budget fails."""
        costs = [mean * self.spread(sd / math.sqrt(2)) for mean in (before, after)]
        grades = [
            self.sometimes(rate, 0, cost < budget) for rate, cost in zip(fails, costs, strict=True)
        ]
        return np.stack([*np.minimum(costs, budget), *grades])


def blows_up(usual, rare, rate, sd=0.07, budget=math.inf):
    return lambda dice: dice.trials(1, dice.sometimes(rate, rare, usual), sd, budget=budget)


def heavy_tails(dice):
    means = np.exp(0.7 * dice.chance.standard_t(3, (2, *dice.shape)) / math.sqrt(6))
    return dice.trials(*means, sd=0, budget=BUDGET)


def gives_up(when, baseline_fails=0):
    def draw(dice):
        trials = dice.trials(fails=(baseline_fails, 0))
        quits = when(dice, trials[1])
        trials[1][quits] = 0.1
        trials[3][quits] = 0
        return trials

    return draw


# After the trials come the most runs that may say `cheaper` of them, and a trial's budget.
ONE_CASE = {
    "No effect, SD 0.25": (lambda dice: dice.trials(), 0.05, BUDGET),
    "No effect, SD 0.7": (lambda dice: dice.trials(sd=0.7), 0.05, BUDGET),
    "No effect, heavy tails (t, 3 degrees of freedom)": (heavy_tails, 0.05, BUDGET),
    "No effect, both arms fail 20%": (
        lambda dice: dice.trials(sd=0.5, fails=(0.2, 0.2)),
        0.05,
        BUDGET,
    ),
    "0.8, but 4 in 10% (1.12)": (blows_up(0.8, 4, 0.1), 0.01, BUDGET),
    "The same, SD 0.5": (blows_up(0.8, 4, 0.1, sd=0.5), 0.01, BUDGET),
    "0.8, but 4 in 6.25% (1.00)": (blows_up(0.8, 4, 0.0625), 0.05, BUDGET),
    "0.8, but 8 in 5% (1.16)": (blows_up(0.8, 8, 0.05), 0.05, BUDGET),
    "Gives up 30% at a tenth of the cost": (
        gives_up(lambda dice, cost: dice.sometimes(0.3, True, False)),
        0.01,
        BUDGET,
    ),
    "Gives up its costliest 30%; baseline fails 10%": (
        gives_up(lambda dice, cost: cost > 1.08, baseline_fails=0.1),
        0.01,
        BUDGET,
    ),
    "0.6, but fails 10 more tasks in 100": (
        lambda dice: dice.trials(1, 0.6, sd=0.5, fails=(0.05, 0.15)),
        0.05,
        BUDGET,
    ),
    "0.95, but fails 5 more (1.00)": (
        lambda dice: dice.trials(1, 0.95, fails=(0, 0.05)),
        0.05,
        BUDGET,
    ),
    "0.6, but fails 5 more, which `max_loss` allows": (
        lambda dice: dice.trials(1, 0.6, sd=0.5, fails=(0.05, 0.1)),
        None,
        BUDGET,
    ),
    "0.6, but spends a budget of 10 in 4% (1.02)": (blows_up(0.6, 20, 0.04, budget=10), None, 10),
    "0.5, but 30 in 2% (1.09)": (blows_up(0.5, 30, 0.02), None, BUDGET),
}


class Tasks:
    """Holds each task's mean cost in each arm, and its failure rates."""

    def __init__(self, dice, size, ratio, fails=(0, 0), blow_up=(1, 0)):
        """`blow_up` is a factor, and the share of the candidate's trials that it strikes."""
        self.dice = dice
        self.size = size
        self.ratio = ratio
        self.fails = fails
        self.blow_up = blow_up

    def round(self):
        factor, rate = self.blow_up
        usual = self.size * self.ratio
        after = self.dice.sometimes(rate, factor * usual, usual)
        return self.dice.trials(self.size, after, sd=0.5, fails=self.fails)

    def expected(self):
        factor, rate = self.blow_up
        after = self.size * self.ratio * (1 + rate * (factor - 1))
        return np.stack(np.broadcast_arrays(self.size, after, *(1 - rate for rate in self.fails)))


def large_tasks_dearer(sd, power):
    """A task's ratio grows as a power of its size, and the total does not change."""

    def make(dice):
        size = dice.spread(sd)
        return Tasks(dice, size, size**power / math.exp(power * (power + 1) * sd**2 / 2))

    return make


def _among_largest(size, share):
    """Picks tasks whose size, with an SD of 1, is among this share of the largest."""
    return np.log(size) + 0.5 > NORMAL.inv_cdf(1 - share)


def largest_tenth_dearer(dice):
    size = dice.spread(1)
    share_of_cost = NORMAL.cdf(1 - NORMAL.inv_cdf(0.9))
    return Tasks(dice, size, 0.6 + 0.4 / share_of_cost * _among_largest(size, 0.1))


def gives_up_largest(dice):
    size = dice.spread(1)
    quits = _among_largest(size, 0.15)
    return Tasks(dice, size, np.where(quits, 0.1, 0.9), (0.05, np.where(quits, 1, 0.05)))


# After the tasks come the most runs that may falsely say `cheaper` of them, and of tasks like them.
SUITES = {
    "No effect, size SD 0.5": (lambda dice: Tasks(dice, dice.spread(0.5), 1), 0.05, 0.03),
    "No effect, both arms fail 10%": (
        lambda dice: Tasks(dice, dice.spread(1), 1, fails=(0.1, 0.1)),
        0.05,
        0.03,
    ),
    "0.8, but 4 in 10% of pairs": (
        lambda dice: Tasks(dice, dice.spread(1), 0.8, blow_up=(5, 0.1)),
        0.01,
        0.03,
    ),
    "0.8, but 8 in 5% of pairs": (
        lambda dice: Tasks(dice, dice.spread(1), 0.8, blow_up=(10, 0.05)),
        0.05,
        0.03,
    ),
    "0.8, but 10% of tasks always 4; size SD 0.5": (
        lambda dice: Tasks(dice, dice.spread(0.5), dice.sometimes(0.1, 4, 0.8)),
        0.05,
        0.03,
    ),
    "Large tasks dearer (1.00)": (large_tasks_dearer(1, 0.25), 0.05, 0.03),
    "The same, size SD 1.5": (large_tasks_dearer(1.5, 0.25), 0.05, 0.03),
    "The same, and steeper": (large_tasks_dearer(1.5, 0.4), 0.05, None),
    "0.6, but for the largest tenth (1.00)": (largest_tenth_dearer, 0.05, 0.03),
    "0.6, but 10% of tasks always fail; size SD 0.5": (
        lambda dice: Tasks(dice, dice.spread(0.5), 0.6, fails=(0, dice.sometimes(0.1, 1, 0))),
        0.05,
        0.03,
    ),
    "0.9, and gives up the largest 15%": (gives_up_largest, 0.01, 0.01),
}
