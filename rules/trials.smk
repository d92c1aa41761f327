"""Reads runtimes and artifacts. Adds to receipts/, and writes lists of what is there.

Receipts are not outputs, because Snakemake deletes outputs. A job that runs trials takes every
core, so that nothing else of the run shares its host, unless the study is parallel.
"""


def cores_for(wildcards):
    return 1 if cohort_of(wildcards).study.parallel else workflow.cores


def minutes_for(wildcards):
    cohort = cohort_of(wildcards)
    if block := wildcards.get("block"):
        return cluster.minutes(cohort, len(named(RUN.blocks(cohort), block)))
    # The pairs up to a verdict, or as many replacements as a block has pairs.
    most = cohort.pairs if cohort.adaptive else len(RUN.blocks(cohort)["1"])
    return cluster.minutes(cohort, most)


rule run_block:
    input:
        runtimes=runtimes_of,
        client=lambda wildcards: client_of(cohort_of(wildcards)),
        artifact=lambda wildcards: artifact_of(cohort_of(wildcards)),
    output:
        BLOCK,
    log:
        "logs/run_block/{cohort}/{block}.log",
    threads: cores_for
    resources:
        mem_mb=lambda wildcards: cluster.memory_mib(cohort_of(wildcards)),
        runtime=minutes_for,
        slurm_extra=lambda wildcards: "" if cohort_of(wildcards).study.parallel else "--exclusive",
    params:
        cohort=carried(cohort_of),
        pairs=lambda wildcards: named(RUN.blocks(cohort_of(wildcards)), wildcards.block),
        key=lambda wildcards: RUN.keys.trials[wildcards.cohort],
    script:
        "../scripts/run_block.py"


rule finish_cohort:
    """Runs the pairs whose numbers are known only now: replacements, and those up to a verdict."""
    input:
        runtimes=runtimes_of,
        facts=lambda wildcards: [facts_of(wildcards)] * cohort_of(wildcards).adaptive,
        blocks=lambda wildcards: blocks_of(cohort_of(wildcards)),
    output:
        COHORT,
    log:
        "logs/finish_cohort/{cohort}.log",
    threads: cores_for
    resources:
        mem_mb=lambda wildcards: cluster.memory_mib(cohort_of(wildcards)),
        runtime=minutes_for,
        slurm_extra=lambda wildcards: "" if cohort_of(wildcards).study.parallel else "--exclusive",
    params:
        cohort=carried(cohort_of),
        revision=lambda wildcards: RUN.keys.revision[wildcards.cohort],
        key=lambda wildcards: RUN.keys.finish(cohort_of(wildcards)),
    script:
        "../scripts/finish_cohort.py"
