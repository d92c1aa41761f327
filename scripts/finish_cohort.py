from pathlib import Path
from typing import TYPE_CHECKING

from assay.engine import stages
from assay.engine.workflow.job import read_runtimes, script_job
from assay.engine.workflow.kept import Keyed
from assay.engine.workflow.watch import Listings, listing_of
from assay.prepare.oracles.facts import Facts

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with script_job(snakemake.log[0]):
    found = Keyed[Facts].read(snakemake.input.facts).values if snakemake.input.facts else {}
    facts = {case: each.facts for case, each in found.items()}
    runtimes = read_runtimes(snakemake.input.runtimes)
    ledgers = stages.finish(snakemake.params.cohorts.value, runtimes, facts)
    listings = {path: listing_of(Path.cwd(), ledger) for path, ledger in ledgers.items()}
    Listings(cohorts=listings).write(snakemake.output[0])
