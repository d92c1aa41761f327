"""What one run of the workflow is to make, as the rules see it."""

from pathlib import Path
from typing import Any

from assay.base.errors import AssayError
from assay.base.files import digest_file
from assay.base.paths import RESULTS, SUMMARY
from assay.base.schema import Json, Schema
from assay.engine.workflow import packing
from assay.engine.workflow.copies import revision_of_copies
from assay.engine.workflow.inputs import Inputs, inputs_of
from assay.engine.workflow.rerun_keys import RerunKeys
from assay.engine.workflow.stamps import generation_of
from assay.prepare.runtimes import published
from assay.spec.cohort import Cohort
from assay.spec.load import load

REPORT_KEY = RESULTS / "report.key"


class ReportKey(Schema):
    """What the reports were made from."""

    overrides: Json
    digest: str
    inputs: Inputs = {}
    """These decide nothing. They name what changed, when the digest has."""
    summary: str | None = None
    """The digest of the summary that was written."""

    def save(self, root: Path) -> None:
        """Call this once the summary is written."""
        summary = digest_file(root / SUMMARY)
        self.model_copy(update={"summary": summary}).write(root / REPORT_KEY)


class Run:
    def __init__(
        self, root: Path, overrides: dict[str, Any], nodes: int = 1, look_up: bool = False
    ) -> None:
        """`overrides` come from Snakemake's `--config`. A cluster runs `nodes` jobs at once.

        A new run must `look_up` which release `@latest` is. Judging an earlier run must not.
        """
        self.root = root
        self.workspace = load(root, _study_patterns(overrides))
        cohorts = self.workspace.cohorts()
        self.cohorts = {cohort.names.path: cohort for cohort in cohorts}
        # The cohorts of a case share its facts, so any one of them can stand for it.
        self.cohort_by_case = {cohort.names.case_path: cohort for cohort in cohorts}
        self.studies: dict[str, list[Cohort]] = {}
        for cohort in cohorts:
            self.studies.setdefault(cohort.names.study, []).append(cohort)

        self.block_pairs = size = self.workspace.config.block_pairs
        studies = self.studies.items()
        self.blocks = {name: packing.blocks(each, size, nodes) for name, each in studies}
        self.batches = {name: packing.batches(each, size, nodes) for name, each in studies}

        self.generation = generation_of(root)
        self.copies = {name: revision_of_copies(root, name) for name in self.studies}
        if look_up:
            used = {name for cohort in cohorts for name in cohort.server_names.values()}
            published.look_up(root, [self.workspace.config.servers[name] for name in sorted(used)])
        self.keys = RerunKeys(self.workspace, cohorts)
        inputs = inputs_of(self.workspace, cohorts, self.keys)
        self.report_key = ReportKey(overrides=overrides, digest=self.keys.report, inputs=inputs)


def _study_patterns(overrides: dict[str, Any]) -> list[str] | None:
    unknown = overrides.keys() - {"studies"}
    if unknown:
        raise AssayError(
            f"--config {min(unknown)}: only 'studies' can be set here. Edit config.yaml."
        )
    studies = overrides.get("studies")
    if studies is None:
        return None
    if isinstance(studies, list):
        return [str(pattern) for pattern in studies]
    return str(studies).split(",")
