"""A verdict with all that is shown beside it: a row of `summary.json`."""

import statistics
from collections.abc import Sequence

from assay.grades.format import Grades, Submitted
from assay.model import Model
from assay.verdicts.pairs import Pair, Result, Void, pair_up
from assay.verdicts.rule import Evidence, Rule, Verdict
from assay.workspace.cohort import Cohort, Names


class Arm(Model):
    trials: int
    correct: int
    medians: dict[str, float]
    """Of each known metric, over all the arm's trials."""
    submitted: list[Submitted] = []
    """What the client put before the model of each result, in the arm's first trial."""
    presentations: list[str] = []
    models: list[str] = []


class Excluded(Model):
    pair: int | str
    reason: str
    replaced: bool
    baseline_cost: float | None
    candidate_cost: float | None


class Comparison(Names):
    metric: str
    pairs: int
    """Eligible pairs."""
    ratio: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    reason: str
    pairs_run: int
    baseline_arm: Arm
    candidate_arm: Arm
    excluded: list[Excluded]
    cohort: str | None = None
    stopped: str | None = None
    warnings: list[str] = []


def compare(names: Names, pairs: Sequence[Pair], voids: Sequence[Void], rule: Rule) -> Comparison:
    evidence = Evidence(pairs, rule)
    verdict, reason = evidence.verdict()
    low, high = evidence.interval or (None, None)
    left_out: list[tuple[Pair | Void, str | None]] = [(it, evidence.exclusion(it)) for it in pairs]
    left_out += [(void, void.reason) for void in voids]
    return Comparison(
        **names.model_dump(),
        metric=rule.metric,
        pairs=len(evidence.eligible),
        ratio=evidence.ratio,
        low=low,
        high=high,
        verdict=verdict,
        reason=reason,
        pairs_run=len(pairs),
        baseline_arm=_arm([pair.baseline for pair in pairs]),
        candidate_arm=_arm([pair.candidate for pair in pairs]),
        excluded=[
            Excluded(
                pair=pair.number,
                reason=why,
                replaced=isinstance(pair, Void) and pair.replaced,
                baseline_cost=pair.baseline and pair.baseline.metrics.get(rule.metric),
                candidate_cost=pair.candidate and pair.candidate.metrics.get(rule.metric),
            )
            for pair, why in left_out
            if why
        ],
    )


def compare_cohort(cohort: Cohort, grades: Grades) -> Comparison:
    study = cohort.study
    rule = Rule(cohort.metric, cohort.min_pairs, study.margin, study.tolerance, study.require_plan)
    comparison = compare(cohort.names, *pair_up(grades), rule)
    comparison.cohort, comparison.stopped = grades.cohort, grades.stopped
    comparison.warnings += grades.warnings + [f"Left out {line}." for line in grades.damaged]
    for name, arm in zip(
        grades.arms, (comparison.baseline_arm, comparison.candidate_arm), strict=True
    ):
        trials = [trial for trial in grades.trials if trial.arm == name and trial.counted]
        arm.submitted = trials[0].submitted if trials else []
        arm.presentations = sorted({it.presentation for it in trials if it.presentation})
        arm.models = sorted({model for trial in trials for model in trial.models})
    if grades.stopped and comparison.verdict == "inconclusive":
        comparison.reason = "the cohort stopped early"
    return comparison


def _arm(results: Sequence[Result]) -> Arm:
    known: dict[str, list[float]] = {}
    for result in results:
        for metric, value in result.metrics.items():
            if value is not None:
                known.setdefault(metric, []).append(value)
    return Arm(
        trials=len(results),
        correct=sum(result.correct is True for result in results),
        medians={metric: statistics.median(values) for metric, values in known.items()},
    )
