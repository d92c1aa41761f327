"""Adapters for agent CLIs: one file each. The trial owns their processes and time limits."""

from assay.measure.clients.adapter import Adapter
from assay.measure.clients.claude import Claude
from assay.measure.clients.codex import Codex
from assay.measure.clients.gemini import Gemini
from assay.measure.models.prices import Pricing
from assay.spec.cohort import Cohort
from assay.spec.metrics import Cli

ADAPTERS: dict[Cli, Adapter] = {"codex": Codex(), "claude": Claude(), "gemini": Gemini()}


def adapter_of(cohort: Cohort) -> Adapter:
    assert cohort.driver.client
    return ADAPTERS[cohort.driver.client.cli]


def pricing_of(cohort: Cohort) -> Pricing:
    assert cohort.driver.client
    return Pricing(adapter_of(cohort).api.provider, cohort.driver.client.model, cohort.prices)
