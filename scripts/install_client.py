from pathlib import Path
from typing import TYPE_CHECKING

from assay.engine.workflow.job import script_job
from assay.prepare.runtimes.programs import provide

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with script_job(snakemake):
    provide(Path.cwd(), snakemake.wildcards.cli).write(snakemake.output[0])
