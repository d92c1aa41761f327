from typing import TYPE_CHECKING

from assay.engine import stages
from assay.engine.workflow.job import read_runtimes, script_job
from assay.engine.workflow.parts import Parts
from assay.measure.receipts.ledger import Ledger

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with script_job(snakemake):
    block = snakemake.params.block.value
    ledgers = stages.run_block(block, read_runtimes(snakemake.input.runtimes))
    # A study's blocks list nothing, since each of its batches takes the digests of them all.
    scope = snakemake.wildcards.scope
    alone = {scope: ledgers[0]} if scope == block[0][0].names.path else {}
    Parts[Ledger](parts=alone).write(snakemake.output[0])
