"""Assay: pinned downloads become oracle facts, paired trial receipts, grades and verdicts."""

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/corpus.smk"
include: "rules/runtimes.smk"
include: "rules/oracles.smk"
include: "rules/trials.smk"
include: "rules/grades.smk"
include: "rules/verdicts.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        REPORTS,
        # Snakemake rebuilds a deleted file only if a target names it.
        every_derived_file(),


rule prepare:
    """Fetch and install everything. After this, scripted drivers need no network."""
    input:
        prepared_files(),


onstart:
    RUN.start(cohorts_due(), on_cluster=workflow.non_local_exec)


onsuccess:
    RUN.succeed([file for job in workflow.dag.jobs for file in job.output])


onerror:
    RUN.fail()
