"""Reads a study's receipts and facts. Writes a grade and metrics for each trial."""


rule grade_study:
    input:
        batches=lambda wildcards: batches_of(wildcards.study),
        facts=FACTS,
    output:
        GRADES,
    log:
        "logs/grade_study/{study}.log",
    localrule: True
    params:
        key=study_key,
    run:
        with in_process_job(log[0]):
            from assay.engine.workflow import studies

            studies.grade(RUN, wildcards.study, input.facts, input.batches, output[0])
