from typing import TYPE_CHECKING

from assay.engine import stages
from assay.engine.workflow.job import read_runtimes, script_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with script_job(snakemake.log[0]):
    runtimes = read_runtimes(snakemake.input.runtimes)
    [ledger] = stages.run_block(snakemake.params.block.value, runtimes)
    ledger.write(snakemake.output[0])
