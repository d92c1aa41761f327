"""Process groups that end with this process, even if it is killed."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def tied_group() -> Iterator[int]:
    """Yields a process group to start programs in. All of them are killed when the block ends."""
    # The leader waits for its input to close, which the kernel sees to however we die.
    argv = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, process_group=0) as leader:
        try:
            yield leader.pid
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader.pid, signal.SIGKILL)
