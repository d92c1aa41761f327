from typing import TYPE_CHECKING

from assay.jobs.job import job
from assay.jobs.keys import watch_path
from assay.trials.pairs import Pairs

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    cohort = snakemake.params.cohort.value
    with Pairs(cohort, snakemake.input.runtimes) as pairs:
        if cohort.adaptive:
            from assay.grades.grader import Grader
            from assay.oracles.facts import Facts
            from assay.verdicts.comparison import is_settled

            grader = Grader(cohort, Facts.read(snakemake.input.facts[0]).facts, code="")
            ledger = pairs.finish(lambda so_far: is_settled(cohort, grader.grade(so_far)))
        else:
            ledger = pairs.finish()
    ledger.watch(cohort.root, snakemake.params.revision).write(watch_path(cohort))
    ledger.write(snakemake.output[0])
