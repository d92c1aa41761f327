"""Reads a study's cases and their artifacts. Writes each case's facts."""


rule find_facts:
    input:
        when_stale(FACTS, judging_key),
        artifacts=lambda wildcards: artifacts_of(cohorts_of(wildcards)),
    output:
        FACTS,
    log:
        "logs/find_facts/{scope}.log",
    localrule: True
    threads: workflow.cores
    params:
        key=judging_key,
    run:
        with in_process_job(input, output, params, log) as seal:
            from assay.engine.workflow import studies

            studies.find_facts(RUN, wildcards.scope, output[0], seal, threads)
