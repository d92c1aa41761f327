"""Leaves each case's and cohort's results where scripts read them, though no job of `all` does.

Declared as outputs, they would make every run as slow as Snakemake is with that many files.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from assay.base.files import write
from assay.base.paths import RESULTS
from assay.base.schema import Schema

# The folders of `results/` with a file for each case or cohort.
FOLDERS = ("facts", "blocks", "cohorts", "grades", "verdicts")
RECORD = str(RESULTS / "studies/{study}/copies.json")


class Copies(Schema):
    revision: int
    files: dict[str, tuple[int, int]]
    """The size and time of each copy when it was written."""


def write_copies(values: Iterable[tuple[Path, Schema]], revision: int, record: str) -> None:
    files = {}
    for file, value in values:
        text = value.model_dump_json(indent=1) + "\n"
        if not file.exists() or file.read_bytes() != text.encode():
            write(file, text)
        files[str(file)] = _stamp(str(file))
    Copies(revision=revision, files=files).write(record)


def revision_of_copies(root: Path, study: str) -> int:
    """Returns a number that goes up whenever a copy has been deleted or replaced."""
    try:
        copies = Copies.read(root / RECORD.format(study=study))
    except (OSError, ValueError):
        return 0
    intact = all(_stamp(f"{root}/{file}") == stamp for file, stamp in copies.files.items())
    return copies.revision if intact else copies.revision + 1


def _stamp(file: str) -> tuple[int, int]:
    try:
        stat = os.stat(file)
    except OSError:
        return 0, 0
    return stat.st_size, stat.st_mtime_ns
