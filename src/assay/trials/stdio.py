"""A server on stdio, with the recorder between it and its client."""

from collections.abc import Awaitable, Callable

import anyio
from anyio.abc import TaskGroup

from assay.model import Json
from assay.receipts.format import Status
from assay.supervisor.supervisor import CannotStart, Launch, Process, Supervisor
from assay.trials.recorder import MAX_TRIAL_BYTES, Recorder
from assay.trials.streams import Lines, Tail

Deliver = Callable[[Json], Awaitable[None]]


class StdioServer:
    def __init__(
        self,
        launch: Launch,
        seconds: float,
        supervisor: Supervisor,
        recorder: Recorder,
        stderr: Tail,
        readers: TaskGroup,
    ) -> None:
        self.launch, self.seconds, self.supervisor = launch, seconds, supervisor
        self.recorder, self.stderr, self.readers = recorder, stderr, readers
        self.outcome = recorder.outcome
        self.lines = Lines(recorder.max_reply_bytes)
        self.process: Process | None = None
        self.closing = False

    async def start(self, deliver: Deliver) -> None:
        try:
            self.process = process = await self.supervisor.spawn(self.launch)
        except CannotStart as error:
            command = self.launch.argv[0]
            self.outcome.fail(Status.SERVER_MISSING, f"Cannot start '{command}': {error}.")
            await anyio.sleep_forever()
        self.outcome.start_clock(process.started, self.seconds)
        self.readers.start_soon(self._read, process, deliver)
        self.readers.start_soon(self.stderr.follow, process.stderr)

    async def send(self, line: bytes) -> None:
        assert self.process
        self.recorder.record("client", line)
        await self.process.stdin.write(line)

    def close(self) -> None:
        """Tell the server that its client has gone."""
        self.closing = True
        if self.process:
            self.process.stdin.close()

    async def _read(self, process: Process, deliver: Deliver) -> None:
        recorder, lines = self.recorder, self.lines
        try:
            while not recorder.flooded and (chunk := await process.stdout.read()):
                for size, line in lines.feed(chunk):
                    if line is None:
                        recorder.count(size, None, ended=True)
                    elif recorder.flooded:
                        break
                    elif (message := recorder.record("server", line)) and not self.outcome.failed:
                        await deliver(message)
                if lines.size > max(MAX_TRIAL_BYTES, 2 * lines.limit):
                    self.outcome.fail(Status.UNTERMINATED_FRAME, self.unterminated())
                    break
        finally:
            process.stdout.close()
        if lines.size:
            recorder.count(*lines.take(), ended=False)
        if not self.closing:
            status = Status.CRASHED if recorder.greeted else Status.EXITED_AT_START
            self.outcome.fail(status, "The server closed its output.")

    def unterminated(self) -> str:
        return f"The server sent {self.lines.size:,} bytes with no line ending."
