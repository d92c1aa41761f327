from pathlib import Path
from typing import TYPE_CHECKING

from assay.base.files import write_json
from assay.engine import stages
from assay.engine.workflow.job import script_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with script_job(snakemake):
    note = stages.fetch(Path.cwd(), snakemake.wildcards.artifact, snakemake.params.pin.value)
    write_json(Path(snakemake.output[0]), note)
