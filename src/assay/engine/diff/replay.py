"""Replays the cases on both sides, by calling the stages of a study in this process."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from assay.base.errors import warn
from assay.base.files import write
from assay.base.paths import RESULTS, SUMMARY, TICKS, TRIALS
from assay.engine import stages
from assay.engine.workflow.cluster import check_links
from assay.engine.workflow.forecast import forecasts
from assay.engine.workflow.preflight import warnings
from assay.engine.workflow.progress import Display
from assay.judge.findings import Finding
from assay.judge.grades.format import Grades
from assay.judge.verdicts.suite import SuiteVerdicts
from assay.prepare.runtimes.runtime import Runtime
from assay.report.run.summary import summarise
from assay.report.run.table import trials_csv
from assay.spec.load import load


@dataclass(frozen=True)
class Replay:
    grades: list[Grades]
    verdicts: SuiteVerdicts

    def save(self, root: Path, findings: Sequence[Finding]) -> None:
        """Leaves the figures where a study has them."""
        summary = summarise(self.grades, [self.verdicts])
        summary.model_copy(update={"findings": list(findings)}).write(root / SUMMARY)
        write(root / TRIALS, trials_csv(self.grades, self.verdicts.comparisons))


def replay(root: Path, runtimes: Mapping[str, Runtime]) -> Replay:
    shutil.rmtree(root / RESULTS, ignore_errors=True)  # older ones must not pass for this run's
    workspace = load(root)
    suite = workspace.cohorts()
    check_links(root)
    for warning in warnings(workspace, suite):
        warn(warning)
    write(root / TICKS, "")
    with closing(Display(root, forecasts(suite))):
        return Replay(*stages.run_suite(suite, runtimes))
