"""Reads a study's grades. Writes the verdicts of its cases and suites."""


rule compare_suites:
    input:
        when_stale(VERDICTS, judging_key),
        grades=GRADES,
    output:
        VERDICTS,
    log:
        "logs/compare_suites/{scope}.log",
    localrule: True
    params:
        key=judging_key,
    run:
        with in_process_job(input, output, params, log) as seal:
            from assay.engine.workflow import studies

            studies.compare(RUN, wildcards.scope, input.grades, output[0], seal)
