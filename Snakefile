"""Assay: pinned downloads become oracle facts, paired trial receipts, grades and verdicts."""

import atexit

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
include: "rules/parts.smk"


rule all:
    default_target: True
    input:
        REPORTS,


rule prepare:
    """Fetch and install everything. After this, scripted drivers need no network."""
    input:
        artifacts_of(RUN.cohorts.values()),
        runtimes_of(RUN.cohorts.values()),
        clients_of(RUN.cohorts.values()),


if workflow.is_main_process:
    if workflow.output_settings.dryrun:
        HOOKS.on_dry_run()
    else:
        atexit.register(on_exit)


onstart:
    HOOKS.on_start(cohorts_due(), workflow.non_local_exec, workflow.dag_settings.forceall)


onsuccess:
    HOOKS.on_success([file for job in workflow.dag.jobs for file in job.output])


onerror:
    HOOKS.on_error(logger)
