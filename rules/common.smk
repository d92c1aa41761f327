"""The workspace, the paths of all targets, and the functions that lead from one to the next."""

from pathlib import Path

from assay.base import paths
from assay.base.errors import suggest
from assay.base.files import digest_json
from assay.engine import stages
from assay.engine.workflow import cluster, copies, packing, rerun_keys
from assay.engine.workflow.hooks import Hooks, plan_run
from assay.engine.workflow.job import Carried, in_own_thread, in_process_job
from assay.engine.workflow.run import REPORT_KEY

NODES = workflow.resource_settings.nodes or 1
RUN = plan_run(Path.cwd(), config, NODES, on_node=not workflow.is_main_process)
HOOKS = Hooks(RUN)

ARTIFACT = "results/artifacts/{artifact}.json"
RUNTIME = "results/runtimes/{server}.json"
CLIENT = "results/clients/{cli}.json"
FACTS = "results/studies/{study}/facts.json"
BLOCK = "results/studies/{study}/blocks/{number}.done"
BATCH = "results/studies/{study}/batches/{number}.json"
GRADES = "results/studies/{study}/grades.json"
VERDICTS = "results/studies/{study}/verdicts.json"
COPIES = copies.RECORD
REPORTS = [str(report) for report in paths.REPORTS]
PROVENANCE = ".snakemake/provenance"


wildcard_constraints:
    number=r"\d+",


def named(things, name):
    if name not in things:
        raise WorkflowError(f"The workspace has no '{name}'. {suggest(name, things)}")
    return things[name]


def cohorts_of_study(wildcards):
    return named(RUN.studies, wildcards.study)


def study_key(wildcards):
    return rerun_keys.of_cohorts(RUN.keys.grades, cohorts_of_study(wildcards))


def carried(find):
    """Hand a job an object without letting it decide reruns: the job's `key` does that."""
    return lambda wildcards: Carried(find(wildcards))


def artifacts_of(cohorts):
    names = {cohort.case.artifact for cohort in cohorts if cohort.case.artifact}
    return expand(ARTIFACT, artifact=sorted(names))


def clients_of(cohorts):
    names = {cohort.driver.client.cli for cohort in cohorts if cohort.driver.client}
    return expand(CLIENT, cli=sorted(names))


def runtimes_of(cohorts):
    names = {server for cohort in cohorts for server in cohort.server_names.values()}
    return expand(RUNTIME, server=sorted(names))


def blocks_of(study):
    return expand(BLOCK, study=study, number=named(RUN.blocks, study))


def batches_of(study):
    return expand(BATCH, study=study, number=named(RUN.batches, study))


def cohorts_due():
    """Return the paths of the cohorts that have a job which may run trials."""
    due = set()
    for job in workflow.dag.needrun_jobs():
        if job.rule.name in ("run_block", "run_lone_block"):
            due.update(cohort.names.path for cohort, _ in job.params.block.value)
        elif job.rule.name in ("finish_cohort", "finish_lone_cohort"):
            due.update(cohort.names.path for cohort in job.params.cohorts.value)
    return due


def on_exit():
    """Snakemake calls no hook when it finds that there is nothing to do."""
    was_scheduled = workflow.scheduler is not None
    if was_scheduled and not HOOKS.started and len(workflow.dag) == 0:
        HOOKS.on_nothing_to_do(workflow.dag_settings.targets)


def prepared_files():
    cohorts = RUN.cohorts.values()
    return [*artifacts_of(cohorts), *runtimes_of(cohorts), *clients_of(cohorts)]


def every_derived_file():
    return [
        PROVENANCE,
        REPORT_KEY,
        *prepared_files(),
        *expand([FACTS, GRADES, VERDICTS, COPIES], study=RUN.studies),
        *(file for study in RUN.studies for file in blocks_of(study) + batches_of(study)),
    ]


rule note_provenance:
    """Without .snakemake/, changed params go unseen. This file goes with it, and redoes all."""
    output:
        touch(PROVENANCE),
    localrule: True
    params:
        generation=RUN.generation,
    run:
        from assay.engine.workflow import kept

        kept.forget()
