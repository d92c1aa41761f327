"""Calls graders' functions, with a time limit, in one process that serves many calls."""

import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from assay.base import functions
from assay.base.errors import AssayError
from assay.base.lifeline import tied_group

# Each of a thousand trials would otherwise wait out the limit again.
_overdue: set[tuple[Path, str, float]] = set()


class Worker:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._held = ExitStack()
        self._line: Connection | None = None
        atexit.register(self._end)

    def run(self, seconds: float, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        with self._turn:
            try:
                line = self._line = self._line or self._start()
                line.send((function, arguments))
                if not line.poll(seconds):
                    raise TimeoutError
                problem, result = line.recv()
            except BaseException:  # a late result must not pass for that of the next call
                self._end()
                raise
        if problem:
            raise AssayError(problem)
        return result

    def _start(self) -> Connection:
        ours, theirs = Pipe()
        self._held.enter_context(ours)
        group = self._held.enter_context(tied_group())
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=group,
            )
        self._held.callback(process.wait)
        self._held.callback(process.kill)
        ours.recv()  # Python's own start is not the function's time
        return ours

    def _end(self) -> None:
        self._line = None
        self._held.close()


def call(root: Path, reference: str, seconds: float, *arguments: Any) -> Any:
    """Calls a user's `file.py:function`."""
    if (root, reference, seconds) not in _overdue:
        try:
            return within(seconds, functions.call, root.absolute(), reference, *arguments)
        except (EOFError, ConnectionError):
            raise AssayError(f"{reference} ended its process. Return the result instead.") from None
        except TimeoutError:
            _overdue.add((root, reference, seconds))
    raise AssayError(
        f"{reference} did not return within {seconds:g} s. Fix it, or raise grading.seconds."
    )


def within(seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
    """Raises TimeoutError past the limit."""
    return _worker_of(os.getpid()).run(seconds, function, arguments)


@cache
def _worker_of(_process: int) -> Worker:
    """A forked job must not speak on its parent's line."""
    return Worker()


def _serve(line: Connection) -> None:
    line.send("ready")
    while True:
        function, arguments = line.recv()
        try:
            line.send((None, function(*arguments)))
        except Exception as error:  # pickling the result can raise anything too
            line.send((str(error) or type(error).__name__, None))
        sys.stdout.flush()


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
