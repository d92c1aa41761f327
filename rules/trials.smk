"""Reads runtimes and artifacts. Adds to receipts/, and writes lists of what is there.

Receipts are not outputs, because Snakemake deletes outputs. A job that runs trials takes every
core, so that nothing else of the run shares its host.
"""


rule run_block:
    input:
        runtimes=runtimes_of,
        client=lambda wildcards: client_of(cohort_of(wildcards)),
        artifact=lambda wildcards: artifact_of(cohort_of(wildcards)),
    output:
        BLOCK,
    log:
        "logs/run_block/{cohort}/{block}.log",
    threads: workflow.cores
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
    threads: workflow.cores
    params:
        cohort=carried(cohort_of),
        revision=lambda wildcards: RUN.keys.revision[wildcards.cohort],
        key=lambda wildcards: RUN.keys.finish(cohort_of(wildcards)),
    script:
        "../scripts/finish_cohort.py"
