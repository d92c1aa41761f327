"""The harness's side of a keeper."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from typing import Any, Self

import anyio

from assay.errors import AssayError
from assay.model import Json
from assay.supervisor.pipes import Pipe


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]
    cwd: str


@dataclass(frozen=True)
class Process:
    started: float  # on the monotonic clock
    stdin: Pipe
    stdout: Pipe
    stderr: Pipe


class CannotStart(Exception):
    pass


class Supervisor:
    """Runs one family of processes at a time, between `begin` and `end`."""

    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", "assay.supervisor.keeper", str(theirs.fileno())],
                # It holds no secret, and no signal meant for the run reaches it.
                env={
                    name: os.environ[name] for name in ("HOME", "PYTHONPATH") if name in os.environ
                },
                start_new_session=True,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()
        self._keeper.wait()

    async def begin(self, scratch: str) -> None:
        await self._ask("begin", scratch=scratch)

    async def spawn(self, launch: Launch) -> Process:
        (reads, stdin), (stdout, writes), (stderr, logs) = os.pipe(), os.pipe(), os.pipe()
        ours = Pipe(stdin), Pipe(stdout), Pipe(stderr)
        try:
            with anyio.CancelScope(shield=True):  # or the next request would read this reply
                reply = await self._ask("spawn", [reads, writes, logs], **vars(launch))
        finally:
            for fd in (reads, writes, logs):
                os.close(fd)
        if "error" in reply:
            for pipe in ours:
                pipe.close()
            raise CannotStart(reply["error"])
        return Process(reply["started"], *ours)

    async def end(self, patient: bool) -> Json | None:
        """The family's `Resources`, if any process started."""
        return await self._ask("end", patient=patient) or None

    async def _ask(self, do: str, fds: list[int] | None = None, **fields: Any) -> Json:
        request = json.dumps({"do": do, **fields}).encode() + b"\n"
        try:
            sent = socket.send_fds(self._channel, [request], fds) if fds else 0
            if request[sent:]:
                self._channel.sendall(request[sent:])
            await anyio.wait_readable(self._channel)
            reply: Json = json.loads(self._channel.recv(2**16))
        except (ConnectionError, ValueError):
            raise AssayError("The trial's supervisor was killed. Run again to continue.") from None
        return reply
