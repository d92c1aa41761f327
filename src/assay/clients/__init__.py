"""Adapters for agent CLIs: one file each. The trial owns their processes and time limits."""

from assay.clients.adapter import Adapter
from assay.clients.claude import Claude
from assay.clients.codex import Codex
from assay.clients.gemini import Gemini
from assay.workspace.cohort import Cohort

ADAPTERS: dict[str, Adapter] = {"codex": Codex(), "claude": Claude(), "gemini": Gemini()}


def adapter_of(cohort: Cohort) -> Adapter:
    assert cohort.client
    return ADAPTERS[cohort.client.cli]
