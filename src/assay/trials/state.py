"""Keeps the files that a trial left, so that an oracle can check them later, and again."""

import os
from pathlib import Path

from assay.receipts.format import Status
from assay.trials.bench import Bench

MAX_FILES = 10_000
MAX_BYTES = 256 * 2**20


def keep_state(bench: Bench) -> None:
    """Folders and regular files. A link could lead anywhere."""
    top, files, size = Path(bench.context["scratch"]), 0, 0
    for folder, folders, names in os.walk(top):
        for path in sorted(Path(folder, name) for name in folders + names):
            if (
                path.is_symlink()
                or not os.access(path, os.R_OK)
                or not (path.is_dir() or path.is_file())
            ):
                continue
            stat = path.stat()
            files, size = files + 1, size + stat.st_size
            if files > MAX_FILES or size > MAX_BYTES:
                limits = f"{MAX_FILES:,} files or {MAX_BYTES >> 20} MiB"
                return bench.outcome.fail(Status.STATE_TOO_LARGE, f"The trial left over {limits}.")
            data = path.read_bytes() if path.is_file() else None
            fields = {"path": str(path.relative_to(top)), "bytes": len(data or b"")}
            bench.journal.append("state", fields | {"executable": bool(stat.st_mode & 0o100)}, data)
    return None
