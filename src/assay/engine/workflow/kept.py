"""Keeps facts and grades between runs, so that a job which spans cases redoes only what changed.

Snakemake deletes a job's output before the job starts, so these are held apart from it.
"""

import shutil
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Generic, TypeVar

from assay.base.errors import Failures
from assay.base.paths import RESULTS
from assay.base.schema import Schema

FOLDER = RESULTS / "kept"

Value = TypeVar("Value", bound=Schema)


class Keyed(Schema, Generic[Value]):
    """What a stage made of each case or cohort of a study, by its path."""

    values: dict[str, Value] = {}
    keys: dict[str, str] = {}
    """The digest of all that each value was made from."""


def update(
    output: str,
    schema: type[Keyed[Value]],
    keys: Mapping[str, str],
    make: Callable[[str], Value],
    threads: int = 1,
) -> None:
    """Write a value for each key. `make` is given the paths whose keys are new."""
    file = FOLDER / Path(output).relative_to(RESULTS)
    try:
        before = schema.read(file)
    except (OSError, ValueError):
        before = schema()
    failures = Failures()
    now = schema()
    # Users' code may want an event loop, and a job's own thread already has one.
    with ThreadPoolExecutor(threads) as pool:
        due = {
            path: pool.submit(make, path) for path in keys if before.keys.get(path) != keys[path]
        }
        try:
            for path, key in keys.items():
                with failures.deferred():
                    now.values[path] = due[path].result() if path in due else before.values[path]
                    now.keys[path] = key
        finally:
            pool.shutdown(cancel_futures=True)
    now.write(file)
    failures.raise_any()
    shutil.copyfile(file, output)


def forget() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
