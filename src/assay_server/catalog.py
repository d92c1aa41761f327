"""Every tool, in the order advertised. A new family adds its line here."""

from typing import Any

from assay_server import bundle, views
from assay_server.families import wasm
from assay_server.tool import Tool

TOOLS: list[Tool[Any]] = [
    *wasm.TOOLS,
    *views.TOOLS,
    *bundle.TOOLS,
]
