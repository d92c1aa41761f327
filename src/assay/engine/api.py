"""Assay from Python. `assay` exports all that is public here."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from assay.base.errors import AssayError
from assay.engine.workflow.freshness import current_summary
from assay.judge.verdicts.from_csv import Options, compare_file
from assay.report.run.frames import comparisons_frame, suites_frame, trials_frame
from assay.report.run.summary import read_summary, summarise


@dataclass(frozen=True, eq=False)
class Results:
    """Holds the rows of `trials.csv`, and the comparisons and suites of `summary.json`."""

    trials: pd.DataFrame
    comparisons: pd.DataFrame
    suites: pd.DataFrame


def run(workspace: str | Path = ".", *, replace_paid: bool = False) -> Results:
    """Runs the workspace's studies as `assay run` does, and returns their results."""
    root = _root(workspace)
    flags = ["--replace-paid"] if replace_paid else []
    # Snakemake takes over the process that it runs in. -P keeps the workspace's files off its path.
    done = subprocess.run(
        [sys.executable, "-P", "-m", "assay", "run", *flags],
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise AssayError(f"`assay run` failed in {root}:\n{done.stdout.strip()}")
    return results(root)


def results(workspace: str | Path = ".") -> Results:
    """Returns the results of the last run, unless the workspace has changed since."""
    file = current_summary(_root(workspace))
    summary = read_summary(file)
    return Results(
        trials=trials_frame(file.with_name("trials.csv")),
        comparisons=comparisons_frame(summary.comparisons),
        suites=suites_frame(summary.suites),
    )


def compare(
    frame: pd.DataFrame,
    *,
    metric: str,
    baseline: str,
    require_plan: bool = False,
    min_pairs: int | None = None,
    margin: float | None = None,
    tolerance: float | None = None,
    suite: bool = False,
) -> pd.DataFrame:
    """Gives verdicts for a frame with the columns case, pair, arm, correct and the metric.

    There is a row for each case and candidate, or with `suite`, for the total of each candidate.
    """
    if min_pairs is not None and min_pairs < 1:
        raise AssayError(f"min_pairs is {min_pairs}. Give 1 or more.")
    for name, share in (("margin", margin), ("tolerance", tolerance)):
        if share is not None and not 0 <= share < 1:
            raise AssayError(f"{name} is {share}. Give a fraction that is at least 0 and below 1.")
    options = Options(metric, str(baseline), require_plan, min_pairs, margin, tolerance, suite)
    with TemporaryDirectory() as folder:
        file = Path(folder, "frame.csv")
        frame.to_csv(file, index=False, encoding="utf-8-sig")
        summary = summarise([], compare_file(file, options, name="The frame"))
    return suites_frame(summary.suites) if suite else comparisons_frame(summary.comparisons)


def _root(workspace: str | Path) -> Path:
    root = Path(workspace).resolve()
    if not root.is_dir():
        raise AssayError(f"{root} is not a folder. Give the one that holds config.yaml.")
    return root
