"""Times the program that a server wraps, by itself, under the same limits."""

import time

import anyio

from assay.measure.supervisor.pipes import Pipe
from assay.measure.supervisor.supervisor import CannotStart, Launch, Process, Supervisor
from assay.spec.config import Limits


async def time_bare(
    launch: Launch, limits: Limits, supervisor: Supervisor, scratch: str
) -> float | None:
    """Returns the program's seconds, or None if it did not succeed."""
    await supervisor.begin(scratch, limits.guard())
    try:
        seconds = await _wait_for(await supervisor.spawn(launch), limits.seconds)
    except CannotStart:
        seconds = None
    resources = await supervisor.end(patient=True)
    return seconds if resources and resources.exit_code == 0 else None


async def _wait_for(process: Process, limit_seconds: float) -> float | None:
    process.stdin.close()
    with anyio.move_on_after(limit_seconds):
        async with anyio.create_task_group() as readers:
            readers.start_soon(_discard, process.stdout)
            readers.start_soon(_discard, process.stderr)
        return round(time.monotonic() - process.started, 6)
    return None


async def _discard(pipe: Pipe) -> None:
    try:
        while await pipe.read():
            pass
    finally:
        pipe.close()
