"""Reads all grades and verdicts. Writes the table of trials, the summary and the report."""


rule copy_results:
    """Leaves the files of rules/lone.smk, but for its blocks, in place for scripts to read."""
    input:
        facts=FACTS,
        batches=lambda wildcards: batches_of(wildcards.study),
        grades=GRADES,
        verdicts=VERDICTS,
    output:
        COPIES,
    log:
        "logs/copy_results/{study}.log",
    localrule: True
    params:
        key=study_key,
        revision=lambda wildcards: RUN.copies[wildcards.study],
    run:
        with in_process_job(log[0]):
            from assay.engine.workflow import studies

            files = studies.by_cohort(input.facts, input.batches, input.grades, input.verdicts)
            copies.write_copies(files, params.revision, output[0])


rule write_report:
    input:
        grades=expand(GRADES, study=RUN.studies),
        verdicts=expand(VERDICTS, study=RUN.studies),
        copies=expand(COPIES, study=RUN.studies),
    output:
        reports=REPORTS,
        key=REPORT_KEY,
    log:
        "logs/write_report/report.log",
    localrule: True
    params:
        key=digest_json(RUN.report_key.model_dump()),
        left_out=RUN.workspace.left_out(),
    run:
        with in_process_job(log[0]):
            from assay.engine.workflow import studies

            studies.report(RUN, input.grades, input.verdicts, params.left_out)
