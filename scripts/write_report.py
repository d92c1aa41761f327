from pathlib import Path
from typing import TYPE_CHECKING

from assay.files import write
from assay.grades.format import Grades
from assay.jobs.job import job
from assay.report.markdown import report_md
from assay.report.summary import Summary
from assay.report.table import trials_csv
from assay.verdicts.comparison import Comparison

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    table, summary, markdown = map(Path, snakemake.output)
    comparisons = [Comparison.read(file) for file in snakemake.input.verdicts]
    write(table, trials_csv(map(Grades.read, snakemake.input.grades)))
    Summary(comparisons=comparisons).write(summary)
    write(markdown, report_md(comparisons))
