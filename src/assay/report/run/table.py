"""`trials.csv`: a row per trial."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence

from assay.base.escape import cell
from assay.judge.grades.format import Grades
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.criteria_columns import CRITERIA_COLUMNS, criteria_cells
from assay.spec.metrics import METRICS

COHORT = ("study", "case", "driver", "cohort", "candidate")
TRIAL = ("pair", "arm", "status", "correct", "plan_followed")
# With these, `assay compare` reaches the same verdicts from this file alone.
OF_TRIAL = ("position", "counted", "lower_bound_of", "method", "peak_method", "host", "contended")
# `suite_missing` counts the suite's cases that broke and have no candidate's row to say so.
OF_COHORT = ("probe", "cohort_stopped", "cohort_lost", "cohort_damaged", "suite_missing")


def trials_csv(cohorts: Sequence[Grades], comparisons: Iterable[Comparison]) -> str:
    criteria = {comparison.path: comparison.rule for comparison in comparisons}
    missing = Counter(
        (grades.study, grades.driver, grades.candidate)
        for grades in cohorts
        if (grades.stopped or grades.damaged)
        and not (grades.probe or grades.absent)
        and all(trial.arm != grades.candidate for trial in grades.trials)
    )
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*COHORT, *TRIAL, *METRICS, *OF_TRIAL, *OF_COHORT, *CRITERIA_COLUMNS])
    for grades in cohorts:
        lost = {damage.pair for damage in grades.damaged if damage.arm == grades.candidate}
        of_cohort = [grades.probe, bool(grades.stopped), len(lost), bool(grades.damaged)]
        of_cohort.append(missing[grades.study, grades.driver, grades.candidate])
        for trial in grades.trials:
            row = [getattr(grades, name) for name in COHORT]
            row += [getattr(trial, name) for name in TRIAL]
            row += [trial.metrics.get(name) for name in METRICS]
            row += [trial.position, trial.counted, " ".join(trial.lower_bounds)]
            row += [trial.methods.get("cpu_seconds"), trial.methods.get("peak_bytes")]
            row += [
                trial.host,
                trial.contended,
                *of_cohort,
                *criteria_cells(criteria.get(grades.path)),
            ]
            writer.writerow(map(_spell, row))
    return text.getvalue()


def _spell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return cell(value) if isinstance(value, str) else value
