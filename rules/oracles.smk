"""Reads a study's cases and their artifacts. Writes each case's facts."""


rule find_study_facts:
    input:
        PROVENANCE,
        artifacts=lambda wildcards: artifacts_of(cohorts_of_study(wildcards)),
    output:
        FACTS,
    log:
        "logs/find_study_facts/{study}.log",
    localrule: True
    threads: workflow.cores
    params:
        key=study_key,
    run:
        with in_process_job(log[0]):
            from assay.engine.workflow import studies

            studies.find_facts(RUN, wildcards.study, output[0], threads)
