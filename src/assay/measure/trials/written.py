"""Finds the files that a trial wrote, since a reply may name one in place of its data."""

import os
import stat
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from assay.measure.supervisor.scratch import FOLDERS

MAX_VISITED = 2000
MAX_KEPT = 100


def written_files(scratch: str, since_ns: int) -> dict[str, int]:
    """Returns the sizes of the largest files that are new or changed, by path within `scratch`."""
    sizes: Counter[str] = Counter()
    for name in FOLDERS:
        for path in islice(_paths(f"{scratch}/{name}"), MAX_VISITED):
            with suppress(OSError):
                status = os.lstat(path)
                if stat.S_ISREG(status.st_mode) and status.st_ctime_ns > since_ns:
                    relative = path.removeprefix(f"{scratch}/")
                    sizes[relative.encode(errors="replace").decode()] = status.st_size
    return dict(sorted(sizes.most_common(MAX_KEPT)))


def _paths(top: str) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        for name in files + folders:
            yield f"{folder}/{name}"
