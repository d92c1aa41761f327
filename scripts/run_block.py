from typing import TYPE_CHECKING

from assay.jobs.job import job
from assay.trials.pairs import Pairs

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]), Pairs(snakemake.params.cohort.value, snakemake.input.runtimes) as pairs:
    pairs.run_block(snakemake.params.pairs).write(snakemake.output[0])
