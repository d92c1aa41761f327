"""Every tool, in the order advertised. Each module in `families/` that has `TOOLS` adds them."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from assay_server import bundle, families, views
from assay_server.tool import Tool

NAMES = sorted(module.name for module in iter_modules(families.__path__))
MODULES = [*(import_module(f"{families.__name__}.{name}") for name in NAMES), views, bundle]
TOOLS: list[Tool[Any]] = [tool for module in MODULES for tool in getattr(module, "TOOLS", ())]
