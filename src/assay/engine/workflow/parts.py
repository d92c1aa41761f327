"""A job's output has a part for each of its cases or cohorts, and each part a file of its own.

Those files are no outputs of `all`, because Snakemake is slow with that many.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Generic, TypeVar

from pydantic_core import from_json, to_json

from assay.base.errors import Failures
from assay.base.files import write
from assay.base.paths import RESULTS
from assay.base.schema import Schema
from assay.engine.workflow.seals import Mark, Seal, digest_of, seal_of
from assay.measure.receipts.ledger import Ledger

FOLDERS = ("facts", "blocks", "cohorts", "grades", "verdicts")  # in results/

Part = TypeVar("Part", bound=Schema)


class Parts(Schema, Generic[Part]):
    parts: dict[str, Part]
    """By the path of the case or cohort."""


class Listings(Parts[Ledger]):
    receipts: dict[str, Mark]
    """Each cohort's receipts as they were listed."""


def list_receipts(ledgers: dict[str, Ledger], output: str, seal: Seal) -> None:
    receipts = {
        path: Mark(path=each.folder, digest=None if each.stopped else digest_of(Path(each.folder)))
        for path, each in ledgers.items()
    }
    seal.marks.update(receipts)
    leave("cohorts", ledgers, seal)
    Listings(parts=ledgers, receipts=receipts).write(output)


def leave(folder: str, parts: Mapping[str, Schema], seal: Seal) -> None:
    for path, part in parts.items():
        part.write(_file(folder, path))
        seal.add(_file(folder, path))


def update(
    folder: str,
    schema: type[Part],
    keys: Mapping[str, str],
    make: Callable[[str], Part],
    output: str,
    seal: Seal,
    threads: int = 1,
) -> None:
    """Writes a part for each key. `make` is given only the paths whose files are stale."""
    before = seal_of(output).marks

    def current(path: str) -> Part:
        file = _file(folder, path)
        if file in before and before[file].key == keys[path] and before[file].is_intact():
            part = schema.read(file)
        else:
            part = make(path)
            part.write(file)
        seal.add(file, keys[path])
        return part

    parts = {}
    failures = Failures()
    # Users' code may want an event loop, and a job's own thread already has one.
    pool = ThreadPoolExecutor(threads)
    try:
        for path, future in {path: pool.submit(current, path) for path in keys}.items():
            with failures.deferred():
                parts[path] = future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    failures.raise_any()
    Parts[schema](parts=parts).write(output)  # type: ignore[valid-type]


def pick(source: str, output: str) -> None:
    """Writes the only part of a job's output."""
    [part] = from_json(Path(source).read_bytes())["parts"].values()
    write(Path(output), to_json(part, indent=1).decode() + "\n")


def _file(folder: str, path: str) -> str:
    return f"{RESULTS}/{folder}/{path}.json"
