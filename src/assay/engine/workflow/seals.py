"""Decides what is stale: a job stands while its key and its files are those in its seal.

Snakemake alone would miss a deleted receipt, an older result copied back, and any changed key
once it has lost its own records.
"""

import os
from functools import cache
from pathlib import Path

from assay.base.files import digest_file, digest_json
from assay.base.schema import Schema
from assay.measure.receipts import register, store

FOLDER = Path(".snakemake", "seals")  # no job's output, since Snakemake deletes those first


class Mark(Schema):
    """A file, or a cohort's folder of receipts, as a job left it."""

    path: str
    digest: str | None
    """Null if the next run should try it again."""
    key: str = ""
    """What it was made from, if it is one of many files that its job keeps."""

    def is_intact(self, root: Path = Path()) -> bool:
        return self.digest == digest_of(root / self.path)


class Seal(Schema):
    """What a job read and left."""

    key: str | None = None
    """The job's `key`, once it has succeeded."""
    marks: dict[str, Mark] = {}
    """Files are listed by their paths, and receipts by that of their cohort."""

    def add(self, file: str, key: str = "") -> None:
        self.marks[file] = Mark(path=file, digest=digest_of(Path(file)), key=key)


def seal_of(output: str) -> Seal:
    """Returns the seal of the job whose first output this is."""
    try:
        return Seal.read(FOLDER / output)
    except (OSError, ValueError):
        return Seal()


class Inspection:
    """Checks seals as a run is planned. It reads each file once, however many jobs share it."""

    def __init__(self) -> None:
        self._seal_of = cache(seal_of)
        self._digest_of = cache(digest_of)

    def stands(self, output: str, key: str) -> bool:
        return self._seal_of(output).key == key and not self.altered(output)

    def altered(self, output: str) -> set[str]:
        marks = self._seal_of(output).marks.items()
        return {name for name, mark in marks if mark.digest != self._digest_of(Path(mark.path))}


def digest_of(path: Path) -> str:
    """Receipts are too many to read in each run, so their sizes and times stand for them."""
    if path.is_file():
        return digest_file(path)
    stats = []
    for here, _, names in os.walk(path):
        for name in names:
            is_blob = here.endswith("blobs") and not name.startswith(".")
            if is_blob or name in (store.RECEIPT, register.FILE):
                stat = os.stat(f"{here}/{name}")
                stats.append((here.removeprefix(str(path)), name, stat.st_size, stat.st_mtime_ns))
    return digest_json(sorted(stats))
