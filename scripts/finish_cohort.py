from typing import TYPE_CHECKING

from assay.jobs.job import job
from assay.jobs.keys import watch_path
from assay.trials.pairs import Pairs

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    cohort = snakemake.params.cohort.value
    with Pairs(cohort, snakemake.input.runtimes) as pairs:
        ledger = pairs.finish()
    ledger.watch(cohort.root, snakemake.params.revision).write(watch_path(cohort))
    ledger.write(snakemake.output[0])
