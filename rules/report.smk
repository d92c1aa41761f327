"""Reads all grades and verdicts. Writes the table of trials, the summary and the report."""


def report_key(wildcards):
    return digest_json([RUN.report_key.model_dump(), RUN.left_out])


rule write_report:
    input:
        when_stale(REPORTS[0], report_key),
        batches=[file for study in RUN.studies for file in batches_of(study)],
        grades=expand(GRADES, scope=RUN.studies),
        verdicts=expand(VERDICTS, scope=RUN.studies),
    output:
        reports=REPORTS,
        key=REPORT_KEY,
    log:
        "logs/write_report/report.log",
    localrule: True
    params:
        key=report_key,
    run:
        with in_process_job(input, output, params, log):
            from assay.engine.workflow import studies

            studies.report(RUN, input.batches, input.grades, input.verdicts)
