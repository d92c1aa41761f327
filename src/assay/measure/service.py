"""Runs the program that a server needs beside it, and always stops it."""

import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import anyio

from assay.base.command_log import TAIL_CHARACTERS, for_log
from assay.base.commands import run
from assay.base.errors import AssayError, warn
from assay.base.files import write
from assay.measure.supervisor.scratch import name_scratch
from assay.measure.supervisor.supervisor import Launch, Supervisor
from assay.spec.diff_settings import SETTINGS, Service

# Sends the service's output to its log, and prints its exit code if it ends.
WRAPPER = 'sh -ec "$1" >"$2" 2>&1; echo $?'
POLL_SECONDS = 0.1


@contextmanager
def running(service: Service | None, project: Path, log: Path) -> Iterator[None]:
    """A keeper holds the service's processes, and ends them even if Assay is killed."""
    if service is None:
        yield
        return
    if service.port and _is_ready(service, project):
        raise AssayError(
            f"{SETTINGS}: port {service.port} is in use before the service has started. "
            "Stop what listens there, or choose another."
        )
    write(log, "")
    with ExitStack() as stack:
        stack.callback(lambda: write(log, _masked_text(log)))  # once nothing adds to it
        supervisor = stack.enter_context(Supervisor())
        try:
            if problem := anyio.run(_start, supervisor, service, project, log):
                said = _masked_text(log).strip()[-TAIL_CHARACTERS:]
                raise AssayError(f"{SETTINGS}: the service {problem}. Its log is {log}.\n{said}")
            yield
        finally:
            if service.stop:
                try:
                    run(["sh", "-ec", service.stop], cwd=project)
                except AssayError as error:
                    warn(f"The service may still be running: {error}")


def _masked_text(log: Path) -> str:
    """A service gets the whole environment, as a build does, so its log is masked like one."""
    return for_log(log.read_text(errors="replace"))


async def _start(supervisor: Supervisor, service: Service, project: Path, log: Path) -> str | None:
    """Returns what went wrong, or None once the service is ready."""
    await supervisor.begin(name_scratch(), {})
    argv = ["/bin/sh", "-c", WRAPPER, "sh", service.command, str(log)]
    process = await supervisor.spawn(Launch(argv, dict(os.environ), str(project)))
    try:
        with anyio.move_on_after(service.seconds):
            while not _is_ready(service, project):
                with anyio.move_on_after(POLL_SECONDS):
                    # With 0, it has set something going that is yet to be ready.
                    if code := int(await process.stdout.read() or 0):
                        return f"exited with {code}"
                    await anyio.sleep_forever()
            return None
        return f"was not ready after {service.seconds:g} s"
    finally:
        process.stdout.close()
        process.stderr.close()


def _is_ready(service: Service, project: Path) -> bool:
    with suppress(OSError, subprocess.SubprocessError):
        if service.port:
            socket.create_connection(("127.0.0.1", service.port), timeout=1).close()
        else:
            subprocess.run(
                ["sh", "-ec", str(service.ready)],
                cwd=project,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=service.seconds,
            )
        return True
    return False
