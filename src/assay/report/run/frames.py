"""Results as pandas DataFrames."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from assay.base.schema import Schema
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.repeats import Repeats
from assay.judge.verdicts.suite import Suite
from assay.judge.verdicts.typical import Verdict
from assay.spec.metrics import FRACTIONAL, METRICS

TRIAL_TYPES = {
    **dict.fromkeys(("pair", "position"), "Int64"),
    **dict.fromkeys(("correct", "plan_followed", "counted", "probe"), "boolean"),
    **dict.fromkeys(("contended", "cohort_damaged"), "boolean"),
    **dict.fromkeys(("cohort_stopped", "rule_require_plan", "rule_task_first"), "boolean"),
    "rule_scripted": "boolean",
    **dict.fromkeys(("cohort_lost", "suite_missing", "rule_min_pairs", "rule_candidates"), "Int64"),
    **dict.fromkeys(("rule_margin", "rule_tolerance", "rule_max_loss"), "Float64"),
    "rule_claims_total": "boolean",
    "rule_ceiling": "Float64",
    **{metric: "Float64" if metric in FRACTIONAL else "Int64" for metric in METRICS},
}
# By the annotation of a row's field. Lists and nested figures stay Python objects.
FIELD_TYPES: dict[object, str] = {
    bool: "boolean",
    int: "Int64",
    float: "Float64",
    float | None: "Float64",
    str: "string",
    str | None: "string",
    Suite.model_fields["claim"].annotation: "string",
    Verdict: "string",
    Verdict | None: "string",
    Repeats | None: "string",
}


def trials_frame(table: Path) -> pd.DataFrame:
    """Reads `trials.csv`. A name stays text, even if it is 007 or NA."""
    return pd.read_csv(
        table,
        dtype=defaultdict(lambda: "string", TRIAL_TYPES),
        keep_default_na=False,
        na_values=[""],
    )


def comparisons_frame(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    return _frame(Comparison, comparisons)


def suites_frame(suites: Sequence[Suite]) -> pd.DataFrame:
    return _frame(Suite, suites)


def _frame(model: type[Schema], records: Sequence[Schema]) -> pd.DataFrame:
    """Gives a column for each key that such a row has in `summary.json`."""
    rows = [record.model_dump(mode="json") for record in records]
    columns = {}
    for name, field in model.model_fields.items():
        dtype = FIELD_TYPES.get(field.annotation, "object")
        columns[name] = pd.Series([row[name] for row in rows], dtype=dtype)
    return pd.DataFrame(columns)
