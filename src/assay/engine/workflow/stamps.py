"""Notices results that something other than a run has written, such as a restored older copy.

Snakemake would take such a file for its own, and build a current report from it.
"""

import os
from contextlib import suppress
from pathlib import Path

from assay.base.paths import RESULTS
from assay.base.schema import Schema
from assay.engine.workflow import copies

FILE = Path(".snakemake", "stamps.json")


class Stamps(Schema):
    generation: int = 0
    """It goes up whenever the results cannot be trusted, which redoes all that is derived."""
    files: dict[str, tuple[int, int]] = {}
    """The size and time of each result when the last run ended."""


def generation_of(root: Path) -> int:
    try:
        stamps = Stamps.read(root / FILE)
    except (OSError, ValueError):
        return 0
    now = _stamp_results(root)
    # Snakemake itself sees to a file that is missing.
    altered = any(now.get(file, stamp) != stamp for file, stamp in stamps.files.items())
    return stamps.generation + 1 if altered else stamps.generation


def note_start(root: Path, generation: int) -> None:
    """What a run writes before it is killed must not pass for an alteration."""
    Stamps(generation=generation).write(root / FILE)


def note_end(root: Path, generation: int) -> None:
    with suppress(OSError):  # such as the full disk that ended the run
        Stamps(generation=generation, files=_stamp_results(root)).write(root / FILE)


def _stamp_results(root: Path) -> dict[str, tuple[int, int]]:
    stamps = {}
    for folder, inner, names in os.walk(root / RESULTS):
        if folder == str(root / RESULTS):  # no job of `all` reads a copy
            inner[:] = set(inner).difference(copies.FOLDERS)
        for name in names:
            # Users keep their own files here too, such as the gate's JUnit.
            if name.endswith((".json", ".key", ".watch")):
                stat = os.lstat(f"{folder}/{name}")
                stamps[os.path.relpath(f"{folder}/{name}", root)] = stat.st_size, stat.st_mtime_ns
    return stamps
