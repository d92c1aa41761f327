from typing import TYPE_CHECKING

from assay.engine import stages
from assay.engine.workflow.job import read_runtimes, script_job
from assay.prepare.oracles.facts import Facts

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with script_job(snakemake.log[0]):
    [cohort] = snakemake.params.cohorts.value
    facts = {}
    if cohort.adaptive:
        facts[cohort.names.case_path] = Facts.read(snakemake.input.facts).facts
    ledgers = stages.finish([cohort], read_runtimes(snakemake.input.runtimes), facts)
    ledgers[cohort.names.path].write(snakemake.output[0])
