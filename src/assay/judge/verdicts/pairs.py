"""What a verdict needs to know of trials, wherever they ran."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from assay.judge.grades.format import GradedTrial, Grades
from assay.spec.metrics import CACHE

Role = Literal["baseline", "candidate"]


@dataclass(frozen=True)
class Result:
    """Holds the grade and the costs of one trial."""

    correct: bool | None
    metrics: dict[str, int | float | None]
    plan_followed: bool | None = None
    fault: str = ""
    methods: dict[str, str] = field(default_factory=dict)
    lower_bounds: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Pair:
    number: int | str
    baseline: Result
    candidate: Result
    baseline_first: bool | None = None
    host: str = ""

    @property
    def results(self) -> tuple[Result, Result]:
        return self.baseline, self.candidate

    @property
    def by_role(self) -> dict[Role, Result]:
        return {"baseline": self.baseline, "candidate": self.candidate}

    def ratio(self, metric: str) -> float | None:
        """Returns None unless both values are known and above zero."""
        before = self.baseline.metrics.get(metric)
        after = self.candidate.metrics.get(metric)
        return after / before if before and after else None


@dataclass(frozen=True)
class UncountedPair:
    """This pair counts against neither arm."""

    number: int | str
    reason: str
    baseline: Result | None
    candidate: Result | None
    replaced: bool = True
    candidate_lost: bool = False  # whether the candidate's receipt is damaged or missing
    damaged: bool = False  # whether that is known of either receipt


def pair_up(grades: Grades) -> tuple[list[Pair], list[UncountedPair]]:
    by_pair: dict[int, dict[str, GradedTrial]] = {}
    for trial in grades.trials:
        by_pair.setdefault(trial.pair, {})[trial.arm] = trial
    damaged = {damage.pair for damage in grades.damaged}
    lost_candidates = {damage.pair for damage in grades.damaged if damage.arm == grades.candidate}
    pairs = []
    uncounted = []
    for number in sorted(by_pair.keys() | damaged):
        trials = by_pair.get(number, {})
        baseline = _result(trials.get(grades.baseline))
        candidate = _result(trials.get(grades.candidate))
        lost = next((trial for trial in trials.values() if not trial.counted), None)
        if baseline and candidate and not lost:
            trial = trials[grades.baseline]
            pairs.append(Pair(number, baseline, candidate, trial.position == 1, trial.host))
            continue
        if number in damaged:
            reason = "a receipt is damaged"
        elif lost:
            reason = f"replaced, because {lost.arm} ended as {lost.status}"
        else:
            reason = "replaced, because the run was interrupted between its trials"
        replaced = number not in damaged
        candidate_lost = number in lost_candidates
        uncounted.append(
            UncountedPair(
                number, reason, baseline, candidate, replaced, candidate_lost, not replaced
            )
        )
    return pairs, uncounted


def on_equal_terms(metrics: Mapping[str, float | None]) -> dict[str, float | None]:
    """Takes out what a trial gained from a prompt cache that an earlier one had warmed."""
    equal = {name: value for name, value in metrics.items() if name not in CACHE}
    prewarmed = metrics.get("prewarmed_tokens")
    if not prewarmed:
        return equal
    if "cost_usd" in equal:
        equal["cost_usd"] = metrics.get("cold_cost_usd")
    for name, sign in (("cached_input_tokens", -1), ("uncached_input_tokens", 1)):
        if (tokens := equal.get(name)) is not None:
            equal[name] = tokens + sign * prewarmed
    return equal


def _result(trial: GradedTrial | None) -> Result | None:
    if trial is None:
        return None
    return Result(
        correct=trial.correct,
        metrics=on_equal_terms(trial.metrics),
        plan_followed=trial.plan_followed,
        fault=trial.fault,
        methods=trial.methods,
        lower_bounds=trial.lower_bounds,
    )
