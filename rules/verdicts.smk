"""Reads a study's grades. Writes the verdicts of its cases and suites."""


rule compare_suites:
    input:
        grades=GRADES,
    output:
        VERDICTS,
    log:
        "logs/compare_suites/{study}.log",
    localrule: True
    params:
        key=study_key,
    run:
        with in_process_job(log[0]):
            from assay.engine.workflow import studies

            studies.compare(RUN, wildcards.study, input.grades, output[0])
