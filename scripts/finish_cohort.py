from typing import TYPE_CHECKING

from assay.engine import stages
from assay.engine.workflow.job import read_runtimes, script_job
from assay.engine.workflow.parts import Parts, list_receipts
from assay.prepare.oracles.facts import Facts

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with script_job(snakemake) as seal:
    found = Parts[Facts].read(snakemake.input.facts).parts if snakemake.input.facts else {}
    facts = {case: each.facts for case, each in found.items()}
    runtimes = read_runtimes(snakemake.input.runtimes)
    ledgers = stages.finish(snakemake.params.cohorts.value, runtimes, facts)
    list_receipts(ledgers, snakemake.output[0], seal)
