"""A study across its cases, with the case as the unit."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from assay.base.schema import Schema
from assay.judge.verdicts.comparison import ArmFigures, Comparison
from assay.judge.verdicts.descriptive import geometric_mean
from assay.judge.verdicts.pairs import Role
from assay.judge.verdicts.sequence import t_sequence
from assay.spec.metrics import TASK_COST


class AcrossCases(Schema):
    study: str
    driver: str
    baseline: str
    candidate: str
    metric: str
    cases: int
    verdicts: dict[str, int]
    ratio: float | None
    """The geometric mean of the cases' ratios. Cases without one are left out."""
    low: float | None
    high: float | None
    """The interval needs five cases, and treats them as a sample of such cases."""
    exceptions: dict[str, str]
    """Cases that the mean could hide, and why."""
    totals: dict[str, float] = {}
    """For the metric and for task cost, the ratio of all cases' cost per correct answer."""
    lower_bounds: list[Role] = []
    """The arms whose total of the metric may be too low."""


def across_cases(comparisons: Sequence[Comparison]) -> Iterator[AcrossCases]:
    groups: dict[tuple[str, str, str], list[Comparison]] = {}
    for comparison in comparisons:
        key = (comparison.study, comparison.driver, comparison.candidate)
        groups.setdefault(key, []).append(comparison)
    for cases in groups.values():
        if len(cases) > 1:
            yield _combine(cases)


def _combine(cases: Sequence[Comparison]) -> AcrossCases:
    logs = [math.log(case.ratio) for case in cases if case.ratio]
    bounds = t_sequence(logs, cases[0].alpha)
    direction = sum(logs)
    exceptions = {case.case: _exception(case, direction) for case in cases}
    by_role: dict[Role, list[ArmFigures]] = {
        "baseline": [case.baseline_arm for case in cases],
        "candidate": [case.candidate_arm for case in cases],
    }
    totals = {metric: _total_ratio(by_role, metric) for metric in (cases[0].metric, TASK_COST)}
    return AcrossCases(
        **cases[0].model_dump(include={"study", "driver", "baseline", "candidate", "metric"}),
        cases=len(cases),
        verdicts=Counter(case.verdict for case in cases),
        ratio=geometric_mean(logs) if logs else None,
        low=math.exp(bounds[0]) if bounds else None,
        high=math.exp(bounds[1]) if bounds else None,
        exceptions={name: why for name, why in exceptions.items() if why},
        totals={metric: ratio for metric, ratio in totals.items() if ratio},
        lower_bounds=[
            role for role, arms in by_role.items() if any(arm.lower_bound for arm in arms)
        ],
    )


def _total_ratio(by_role: dict[Role, list[ArmFigures]], metric: str) -> float | None:
    """Each case counts as one task, however many pairs it ran."""
    per_correct = {}
    for role, arms in by_role.items():
        ran = [arm for arm in arms if arm.trials]
        correct = sum(arm.correct / arm.trials for arm in ran)
        if not correct or any(metric not in arm.means for arm in ran):
            return None
        per_correct[role] = math.fsum(arm.means[metric] for arm in ran) / correct
    return per_correct["candidate"] / per_correct["baseline"] if per_correct["baseline"] else None


def _exception(case: Comparison, direction: float) -> str | None:
    if case.verdict == "less_correct":
        return "is less correct"
    if not case.ratio:
        return "has no ratio, and is left out of the mean"
    if case.candidate_arm.correct < case.baseline_arm.correct:
        return "failed more often"
    if case.candidate_arm.lower_bound:
        return "may cost more than was counted"
    if math.log(case.ratio) * direction < 0:
        return "goes the other way"
    return None
