from pathlib import Path
from typing import TYPE_CHECKING

from assay.corpus.cache import fetch
from assay.files import write_json
from assay.jobs.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    root, pin = Path.cwd(), snakemake.params.pin.value
    path = fetch(root, snakemake.wildcards.artifact, pin)
    note = {"path": str(path.relative_to(root)), "sha256": pin.sha256, "licence": pin.licence}
    write_json(Path(snakemake.output[0]), note)
