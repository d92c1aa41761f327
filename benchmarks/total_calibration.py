"""Simulates the verdict on the total, read after every pair or task. Fails if it misses a target.

Usage: python benchmarks/total_calibration.py [--runs 2000] [--seed 1] [--only TABLE]
"""

import argparse
import math
import sys
from dataclasses import dataclass, field, replace

import numpy as np
from total_scenarios import ONE_CASE, SUITES, Dice, Tasks

from assay.judge.verdicts import betting
from assay.judge.verdicts.criteria import Criteria
from assay.judge.verdicts.pairs import Pair, Result
from assay.judge.verdicts.suite import CasePairs, SuiteEvidence
from assay.judge.verdicts.total import NEW_TASKS_HEADROOM, NewTasksEvidence, TotalEvidence
from assay.spec.cohort import Names

METRIC = "input_tokens"
CRITERIA = Criteria(METRIC, min_pairs=5, claims_total=True)
STRICT_TARGET = 0.035
POWER = 0.8


def cases_of(trials):
    """Turns one run's trials, by column, task and round, into pairs in alternating order."""
    return [
        [
            Pair(
                number,
                Result(bool(right_before), {METRIC: before}),
                Result(bool(right_after), {METRIC: after}),
                (task + number) % 2 == 0,
            )
            for number, (before, after, right_before, right_after) in enumerate(pairs)
        ]
        for task, pairs in enumerate(trials.transpose(1, 2, 0).tolist())
    ]


def running_means(columns):
    """Returns each column's means so far, and their ratio of cost per correct answer."""
    means = columns.cumsum(-1) / np.arange(1, columns.shape[-1] + 1)
    return means, (means[1] / means[3]) / (means[0] / means[2])


def worth_a_bet(units, criteria, headroom):
    """Marks the readings that could win. No wealth beats a full stake on the mean gain."""
    (_, after, right_before, right_after), ratio = running_means(units)
    if criteria.ceiling:
        worst = ratio * criteria.ceiling / after
    else:
        dearest = ratio * (np.maximum.accumulate(units[1], -1) / after - 1 / right_after)
        worst = np.maximum(betting.UNSEEN, headroom * dearest)
    room = (criteria.max_loss - right_before + right_after) / (1 - criteria.max_loss)
    gain = np.maximum(0, np.minimum((1 - ratio) / worst, room))
    return np.arange(1, units.shape[-1] + 1) * np.log1p(gain) >= math.log(2 / criteria.alpha)


@np.errstate(divide="ignore", invalid="ignore")
def first_cheaper(rounds, criteria=CRITERIA, new_tasks=False, readings=True):
    """Returns for each run the number of tasks at which Assay first says `cheaper`, or infinity.

    The whole verdict is too slow for millions of readings. It is asked only where its two bets,
    placed for all runs at once, have won: it cannot say `cheaper` elsewhere.
    """
    trials = np.stack(rounds, -1)
    _, runs, tasks, _ = trials.shape
    if new_tasks:
        evidence, headroom, units = NewTasksEvidence, NEW_TASKS_HEADROOM, trials.mean(-1)
    else:
        evidence, headroom, units = TotalEvidence, betting.HEADROOM, trials.reshape(4, runs, -1)
    step = units.shape[-1] // tasks
    hopeful = worth_a_bet(units, criteria, headroom)[:, step - 1 :: step] & readings

    found = np.full(runs, math.inf)
    for count in np.flatnonzero(hopeful.any(0)) + 1:
        chosen = np.flatnonzero(hopeful[:, count - 1] & np.isinf(found))
        bets = betting.Units(*units[:, chosen, : count * step], headroom, criteria.ceiling)
        won = bets.ratio_is_below(1, criteria.alpha)
        safe = betting.mean_is_below(bets.losses[won], criteria.max_loss, criteria.alpha)
        for run in chosen[won][safe]:
            if evidence(cases_of(trials[:, run, :count]), criteria).decide().verdict == "cheaper":
                found[run] = count
    return found


@dataclass
class Calibration:
    runs: int
    seed: int
    longest: int = 500  # pairs or tasks
    missed: list[str] = field(default_factory=list)

    def one_case(self):
        heading("False `cheaper` in one case", "By default", "With `strict: true`")
        for name, (draw, target, budget) in ONE_CASE.items():
            trials = draw(Dice(self.seed, name, self.runs, self.longest))
            usual = first_cheaper([trials])
            strict = first_cheaper([trials], replace(CRITERIA, ceiling=budget))
            row(
                name,
                self._share(name, np.isfinite(usual), target),
                self._share(f"{name}, strict", np.isfinite(strict), STRICT_TARGET),
            )

    def suites(self):
        heading("False `cheaper` in a suite", "These tasks", "Tasks like these")
        for name, (make, target, new_target) in SUITES.items():
            tasks = make(Dice(self.seed, name, self.runs, self.longest))
            with np.errstate(divide="ignore"):
                (_, _, right_before, right_after), ratio = running_means(tasks.expected())
            # By chance, the tasks that have run so far may really be cheaper.
            false = (ratio > 1 - 1e-9) | (right_before - right_after > CRITERIA.max_loss - 1e-9)
            rounds, these, like_these = [], [], []
            for _ in range(3):
                rounds.append(tasks.round())
                these.append(first_cheaper(rounds, readings=false))
                like_these.append(first_cheaper(rounds, new_tasks=True))
            row(
                name,
                self._share(name, np.isfinite(these).any(0), target),
                self._share(f"{name}, like these", np.isfinite(like_these).any(0), new_target),
            )

    def power(self):
        heading("Pairs to find a saving in 80% of runs", "20%", "40%", "70%")
        for name, size_sd, sd, targets in (
            ("One case, SD 0.25", 0, 0.25, (85, 45, 45)),
            ("One case, SD 0.7", 0, 0.7, (180, 55, 45)),
            ("Tasks with one pair each, size SD 1", 1, 0.5, (None, 125, 45)),
        ):
            cells = []
            for ratio, target in zip((0.8, 0.6, 0.3), targets, strict=True):
                dice = Dice(self.seed, f"{name} {ratio}", self.runs, self.longest)
                size = dice.spread(size_sd)
                found = first_cheaper([dice.trials(size, ratio * size, sd)])
                needed = np.quantile(found, POWER, method="higher")
                cells.append(f"{needed:.0f}" if needed <= self.longest else f"over {self.longest}")
                if target and needed > target:
                    self.missed.append(f"{name}: power at {ratio}")
            row(name, *cells)

    def gate(self):
        heading("200 cases of 3 pairs, with no effect", "`less_correct` or `costlier`")
        script = replace(CRITERIA, min_pairs=3, scripted=True)
        for name, criteria, fails in (
            ("An agent, and both arms fail 20%", CRITERIA, 0.2),
            ("A script, and 5 cases fail half the time", script, 0.5 * (np.arange(200) < 5)),
        ):
            dice = Dice(self.seed, name, self.runs, 200)
            tasks = Tasks(dice, dice.spread(0.5), 1, (fails, fails))
            trials = np.stack([tasks.round() for _ in range(3)], -1)
            names = Names(study="", case="", driver="", baseline="", candidate="")
            failed = []
            for run in range(self.runs):
                cases = [CasePairs(names, pairs) for pairs in cases_of(trials[:, run])]
                verdict = SuiteEvidence(cases, criteria).decide().verdict
                failed.append(verdict in ("less_correct", "costlier"))
            row(name, self._share(name, failed, 0.05))

    def _share(self, name, claimed, target):
        share = np.mean(claimed)
        if target and share > target:
            self.missed.append(name)
        return f"{share:.1%}"


def heading(*cells):
    print()
    row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    tables = ["one_case", "suites", "power", "gate"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=tables, nargs="+", default=tables)
    given = parser.parse_args()
    calibration = Calibration(given.runs, given.seed)
    for table in given.only:
        getattr(calibration, table)()
    if calibration.missed:
        sys.exit(f"Missed: {'; '.join(calibration.missed)}")
