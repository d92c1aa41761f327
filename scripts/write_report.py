from pathlib import Path
from typing import TYPE_CHECKING

from assay.files import write
from assay.grades.format import Grades
from assay.jobs.job import job
from assay.report.markdown import report_md
from assay.report.summary import summarise
from assay.report.table import trials_csv
from assay.verdicts.comparison import Comparison

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    table, summary_json, markdown = map(Path, snakemake.output)
    cohorts = [Grades.read(file) for file in snakemake.input.grades]
    summary = summarise(cohorts, [Comparison.read(file) for file in snakemake.input.verdicts])
    write(table, trials_csv(cohorts))
    write(markdown, report_md(summary))
    summary.write(summary_json)
