"""Reads all grades and verdicts. Writes the table of trials, the summary and the report."""


rule write_report:
    input:
        grades=expand(GRADES, cohort=RUN.cohorts),
        verdicts=expand(VERDICT, cohort=RUN.compared),
    output:
        reports=REPORTS,
        key=REPORT_KEY,
    log:
        "logs/write_report/report.log",
    localrule: True
    params:
        key=RUN.report_key,
    run:
        script_in_process(locals())
