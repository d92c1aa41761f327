"""Adapters for agent CLIs: one file each. The trial owns their processes and time limits."""

from assay.measure.clients.adapter import Adapter
from assay.measure.clients.claude import Claude
from assay.measure.clients.codex import Codex
from assay.measure.clients.gemini import Gemini
from assay.measure.models.prices import Pricing
from assay.spec.config import Price
from assay.spec.drivers import Driver
from assay.spec.metrics import Cli

ADAPTERS: dict[Cli, Adapter] = {"codex": Codex(), "claude": Claude(), "gemini": Gemini()}


def adapter_of(driver: Driver) -> Adapter:
    assert driver.client
    return ADAPTERS[driver.client.cli]


def pricing_of(driver: Driver, prices: dict[str, Price]) -> Pricing:
    assert driver.client
    return Pricing(adapter_of(driver).api.provider, driver.client.model, prices)
