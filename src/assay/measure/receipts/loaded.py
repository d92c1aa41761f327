"""`loaded/`: the digests of the local files that a cohort's servers were seen to load.

Each file in it is written once, since blocks may run at the same time. A null in place of a digest
marks a file that the server writes, which is no part of it.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from assay.base.files import digest_file, digest_json, publish

FOLDER = "loaded"
PART = "loaded files"  # its name among the parts of a fingerprint
ABSENT = "absent"


def is_recorded(cohort: Path) -> bool:
    return (cohort / FOLDER).exists()


def record(cohort: Path, table: Mapping[str, str | None]) -> None:
    file = cohort / FOLDER / f"{digest_json(table)[:16]}.json"
    if not file.exists():
        with suppress(FileExistsError):
            publish(file, json.dumps(table, indent=1, sort_keys=True).encode())


def changed(root: Path, cohort: Path) -> dict[str, str]:
    """Returns the present digest of each file that is not as some trial loaded it."""
    entries = list(_entries(cohort))
    written = {name for name, then in entries if then is None}
    now = {name: present_digest(root / name) for name, _ in entries if name not in written}
    return {name: now[name] for name, then in entries if name in now and now[name] != then}


def changed_in_any(root: Path, receipts: Path) -> dict[str, str]:
    """Returns the same for all the fingerprints that a cohort has had."""
    found = (changed(root, folder.parent) for folder in receipts.glob(f"*/{FOLDER}"))
    return dict(sorted(item for table in found for item in table.items()))


def present_digest(file: Path) -> str:
    try:
        stat = file.stat()
        return _digest(file, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    except OSError:
        return ABSENT


@lru_cache(maxsize=20_000)  # every trial of every case loads much the same files
def _digest(file: Path, _stamp: tuple[int, ...]) -> str:
    return digest_file(file)


def _entries(cohort: Path) -> Iterator[tuple[str, str | None]]:
    for file in (cohort / FOLDER).glob("*.json"):
        try:
            yield from json.loads(file.read_bytes()).items()
        except (ValueError, AttributeError):  # nothing then shows that the files are as they were
            yield str(file.absolute()), "damaged"
