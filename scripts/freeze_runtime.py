from pathlib import Path
from typing import TYPE_CHECKING

from assay.engine import stages
from assay.engine.workflow.job import script_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with script_job(snakemake):
    runtime = stages.freeze(Path.cwd(), snakemake.wildcards.server, snakemake.params.server.value)
    runtime.write(snakemake.output[0])
