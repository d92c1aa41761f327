"""Tells Snakemake, which cannot see receipts, when a cohort's jobs must run again."""

import os
from collections.abc import Mapping
from pathlib import Path

from assay.base.files import digest_json
from assay.base.paths import RESULTS
from assay.base.schema import Schema
from assay.measure.receipts import register, store
from assay.measure.receipts.ledger import Ledger

WATCHED = (store.RECEIPT, register.FILE)


class Listing(Schema):
    ledger: Ledger
    signature: str
    """The state of the receipts when the ledger was made."""


class Listings(Schema):
    """What a job that finishes cohorts writes."""

    cohorts: dict[str, Listing]


class Seen(Schema):
    folder: str
    signature: str | None
    """Null if the cohort stopped early, so that the next run tries it again."""
    revision: int


class Watch(Schema):
    """The state of a study's receipts when they were last graded, by cohort.

    It is no job's output. As one it would be deleted, and after a kill the gate would take old
    results for current.
    """

    cohorts: dict[str, Seen]


def listing_of(root: Path, ledger: Ledger) -> Listing:
    return Listing(ledger=ledger, signature=_signature(f"{root}/{ledger.folder}"))


def write_watch(
    root: Path, study: str, listings: Mapping[str, Listing], revisions: Mapping[str, int]
) -> None:
    cohorts = {
        path: Seen(
            folder=listing.ledger.folder,
            signature=None if listing.ledger.stopped else listing.signature,
            revision=revisions[path],
        )
        for path, listing in listings.items()
    }
    Watch(cohorts=cohorts).write(_watch_file(root, study))


def revisions_of(root: Path, study: str) -> dict[str, int]:
    """Returns numbers that go up whenever a cohort's receipts are no longer as they were listed."""
    try:
        watch = Watch.read(_watch_file(root, study))
    except (OSError, ValueError):
        return {}
    revisions = {}
    for path, seen in watch.cohorts.items():
        unchanged = seen.signature == _signature(f"{root}/{seen.folder}")
        revisions[path] = seen.revision if unchanged else seen.revision + 1
    return revisions


def _watch_file(root: Path, study: str) -> Path:
    return root / RESULTS / "studies" / study / "receipts.watch"


def _signature(folder: str) -> str:
    """Changes when a receipt, a blob or the register is added, removed or edited."""
    stats = []
    for here, _, names in os.walk(folder):
        for name in names:
            if name in WATCHED or (here.endswith("blobs") and not name.startswith(".")):
                stat = os.stat(f"{here}/{name}")
                stats.append((here.removeprefix(folder), name, stat.st_size, stat.st_mtime_ns))
    return digest_json(sorted(stats))
