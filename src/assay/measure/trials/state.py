"""Keeps the files that a trial left, so that an oracle can check them later, and again."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from assay.measure.protocol.outcome import Outcome
from assay.measure.receipts.format import StateFile, Status
from assay.measure.receipts.journal import Journal

MAX_FILES = 10_000
MAX_BYTES = 256 * 2**20


def keep_state(top: Path, journal: Journal, outcome: Outcome) -> None:
    size = 0
    for count, path in enumerate(_folders_and_files(top), 1):
        status = path.stat()
        size += status.st_size
        if count > MAX_FILES or size > MAX_BYTES:
            limits = f"{MAX_FILES:,} files or {MAX_BYTES >> 20} MiB"
            outcome.fail(Status.STATE_TOO_LARGE, f"The trial left over {limits}.")
            return
        data = path.read_bytes() if path.is_file() else None
        entry = StateFile(
            path=str(path.relative_to(top)),
            bytes=len(data or b""),
            executable=bool(status.st_mode & stat.S_IXUSR),
        )
        journal.append(entry, data)


def _folders_and_files(top: Path) -> Iterator[Path]:
    """Links are left out, since one could lead anywhere."""
    for folder, folders, files in os.walk(top):
        for name in sorted(folders + files):
            path = Path(folder, name)
            ordinary = not path.is_symlink() and (path.is_dir() or path.is_file())
            if ordinary and os.access(path, os.R_OK):
                yield path
