"""Folders in the cache that are built once, whole or not at all."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from assay.base.commands import sole_writer
from assay.base.files import lock
from assay.base.schema import Schema

Record = TypeVar("Record", bound=Schema)
RECORD = ".assay.json"


def build_once(
    prefix: Path, what: str, schema: type[Record], build: Callable[[], Record]
) -> Record:
    """Builds the prefix unless it has a record, and returns that. The record is written last."""
    if not (prefix / RECORD).exists():
        with lock(prefix.with_name(f"{prefix.name}.lock")):
            if not (prefix / RECORD).exists():
                print(f"Installing {what}.", file=sys.stderr, flush=True)
                with sole_writer(prefix):
                    shutil.rmtree(prefix, ignore_errors=True)
                    prefix.mkdir()
                    build().write(prefix / RECORD)
    return schema.read(prefix / RECORD)
