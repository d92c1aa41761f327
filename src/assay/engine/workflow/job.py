"""How a job is handed its objects, and how it reports a failure."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from assay.base.errors import AssayError, StopRun, explain
from assay.base.escape import plain
from assay.engine.workflow.lifetime import follow_run, stop_run
from assay.prepare.runtimes.runtime import Runtime

Result = TypeVar("Result")


class Carried:
    """A job's parameter that Snakemake does not store or compare. It may hold a secret."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return "..."


class JobFailed(Exception):
    """Fails a job that has already said what went wrong."""


@contextmanager
def script_job(log: str) -> Iterator[None]:
    """Wrap the body of a script, which has a process of its own."""
    try:
        with _explaining_errors(log), follow_run(Path.cwd()):
            yield
    except KeyboardInterrupt:
        sys.exit(130)
    except JobFailed:
        sys.exit(1)


@contextmanager
def in_process_job(log: str) -> Iterator[None]:
    """Wrap the body of a `run:` block, which spares a small job the start of a new Python."""
    try:
        with _explaining_errors(log):
            yield
    except JobFailed:
        raise
    except BaseException:
        traceback.print_exc()  # our own bug, which the logger plugin would hide
        raise JobFailed(f"See {log}") from None


def in_own_thread(stage: Callable[..., Result], *arguments: Any) -> Result:
    """Call a stage that runs users' code, which may want an event loop. A job's thread has one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(stage, *arguments).result()


def read_runtimes(files: Iterable[str]) -> dict[str, Runtime]:
    """Return the runtime in each file, by the name of its server."""
    return {Path(file).stem: Runtime.read(file) for file in files}


def show_error(error: AssayError | OSError) -> str:
    """Print a fault that the user can fix, with no traceback, and return its message."""
    message = plain(explain(error), keep="\n")
    print(f"Error: {message}", file=sys.stderr, flush=True)
    return message


@contextmanager
def _explaining_errors(log: str) -> Iterator[None]:
    try:
        Path(log).write_text("")
        yield
    except (AssayError, OSError) as error:
        message = show_error(error)
        with suppress(OSError):
            Path(log).write_text(f"{message}\n")
        if isinstance(error, StopRun):
            stop_run()
        raise JobFailed(f"See {log}") from None
