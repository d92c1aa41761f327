"""Reads a study's receipts and facts. Writes a grade and metrics for each trial."""


rule grade_study:
    input:
        when_stale(GRADES, judging_key),
        batches=lambda wildcards: batches_of(wildcards.scope),
        facts=FACTS,
    output:
        GRADES,
    log:
        "logs/grade_study/{scope}.log",
    localrule: True
    params:
        key=judging_key,
    run:
        with in_process_job(input, output, params, log) as seal:
            from assay.engine.workflow import studies

            studies.grade(RUN, input.facts, input.batches, output[0], seal)
