"""One run of the workflow, as the Snakefile sees it."""

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from assay.clients.prompt import leaks
from assay.errors import AssayError
from assay.files import lock
from assay.jobs.keys import Keys
from assay.jobs.lifetime import lead_jobs
from assay.paths import CACHE, RESULTS
from assay.report.summary import closing_words, read_summary
from assay.workspace.cohort import Cohort
from assay.workspace.load import load

REPORTS = [
    str(RESULTS / name) for name in ("trials.csv", "summary.json", "report.md", "report.html")
]
REPORT_KEY = str(RESULTS / "report.key")  # what those were made from


class Run:
    def __init__(self, overrides: dict[str, Any]) -> None:
        """`overrides` come from Snakemake's `--config`."""
        for key in sorted(overrides.keys() - {"studies"}):
            raise AssayError(f"--config {key}: only 'studies' can be set here. Edit config.yaml.")
        studies = overrides.get("studies")
        self.root = Path.cwd()
        self.workspace = load(
            self.root, studies.split(",") if isinstance(studies, str) else studies
        )
        self.cohorts = {cohort.names.path: cohort for cohort in self.workspace.cohorts()}
        self.compared = [path for path, cohort in self.cohorts.items() if not cohort.probe]
        self.cases = {f"{it.names.study}/{it.names.case}": it for it in self.cohorts.values()}
        self.artifacts = sorted(
            {it.case.artifact for it in self.cases.values() if it.case.artifact}
        )
        self.keys = Keys(self.workspace)
        self.report_key = {"overrides": overrides, "digest": self.keys.report}
        self._held = ExitStack()

    def blocks(self, cohort: Cohort) -> dict[str, range]:
        """The pair numbers of each block, by the block's number."""
        size, end = self.workspace.config.block_pairs, cohort.first_pairs + 1
        starts = enumerate(range(1, end, size), 1)
        return {str(block): range(start, min(start + size, end)) for block, start in starts}

    def start(self) -> None:
        self._held.enter_context(lock(self.root / CACHE / "run.lock", "this workspace"))
        lead_jobs()
        for cohort in self.cohorts.values():
            for leak in () if cohort.scripted else leaks(cohort, cohort.case.expect):
                print(f"Warning: {cohort.names.study}/{cohort.names.case}: {leak}", file=sys.stderr)
        for limits in {json.dumps(it.limits.guard()) for it in self.cohorts.values()} - {"{}"}:
            from assay.supervisor.supervisor import probe

            method, unenforced = probe(json.loads(limits))
            if unenforced:
                names = ", ".join(f"limits.{name}" for name in unenforced)
                print(f"Warning: this host ({method}) cannot enforce {names}.", file=sys.stderr)

    def succeed(self, targets: list[str]) -> None:
        if REPORTS[1] in targets:
            print(f"\n{closing_words(self.root)}\n", flush=True)

    def fail(self) -> None:
        """An older report must not pass for this run's."""
        for report in REPORTS:
            (self.root / report).unlink(missing_ok=True)


def current_summary() -> Path:
    """A gate must not pass on the results of an earlier state of the workspace."""
    try:
        key = json.loads(Path(REPORT_KEY).read_bytes())
    except (OSError, ValueError):
        raise AssayError("There are no results here. Use `assay run` first.") from None
    if Run(key["overrides"]).report_key != key:
        stopped = read_summary(Path(REPORTS[1])).comparisons
        cause = next((it.stopped for it in stopped if it.stopped), "Use `assay run` first.")
        raise AssayError(f"The results are not those of the workspace as it is now. {cause}")
    return Path(REPORTS[1])


def plan_run(overrides: dict[str, Any]) -> Run:
    """Snakemake would wrap the message in a traceback."""
    try:
        return Run(overrides)
    except AssayError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(1)
