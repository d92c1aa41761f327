"""A server on stdio, with the recorder between it and its client."""

from collections.abc import Awaitable, Callable

from assay.model import Json
from assay.receipts.format import Status
from assay.supervisor.pipes import Pipe
from assay.supervisor.supervisor import CannotStart, Process
from assay.trials.bench import Bench
from assay.trials.recorder import MAX_TRIAL_BYTES
from assay.trials.streams import Lines

Deliver = Callable[[Json], Awaitable[None]]


async def start_server(bench: Bench) -> Process:
    try:
        process = await bench.supervisor.spawn(bench.launch)
    except CannotStart as error:
        await bench.stop(Status.SERVER_MISSING, f"Cannot start '{bench.launch.argv[0]}': {error}.")
    bench.outcome.start_clock(process.started, bench.cohort.limits.seconds)
    bench.journal.note(server_started=process.started - (bench.outcome.started or 0))
    bench.outcome.on_end(process.stdin.close)
    bench.readers.start_soon(bench.stderr.follow, process.stderr)
    return process


class StdioServer:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.process: Process

    async def start(self, deliver: Deliver, through: Pipe | None = None) -> None:
        """With `through`, bytes go there as they arrive, in place of whole messages."""
        self.process = await start_server(self.bench)
        self.bench.readers.start_soon(self._read, deliver, through)

    async def send(self, line: bytes) -> None:
        self.bench.recorder.record("client", line)
        await self.process.stdin.write(line)

    def close(self) -> None:
        """Tell the server that its client has gone."""
        self.process.stdin.close()

    async def _read(self, deliver: Deliver, through: Pipe | None) -> None:
        recorder, outcome = self.bench.recorder, self.bench.outcome
        lines = Lines(recorder.max_reply_bytes)
        try:
            while not recorder.flooded and (chunk := await self.process.stdout.read()):
                if through and lines.size <= lines.limit:
                    await through.write(chunk)
                for size, line in lines.feed(chunk):
                    if line is None:
                        recorder.count(size, None, ended=True)
                    elif recorder.flooded:
                        break
                    elif (message := recorder.record("server", line)) and not (
                        through or outcome.failed
                    ):
                        await deliver(message)
                recorder.unended = lines.size
                if lines.size > max(MAX_TRIAL_BYTES, 2 * lines.limit):
                    outcome.fail(*recorder.stall(0))
                    break
        finally:
            self.process.stdout.close()
        if lines.size:
            recorder.count(*lines.take(), ended=False)
        if not self.process.stdin.closed:
            status = Status.CRASHED if recorder.greeted else Status.EXITED_AT_START
            outcome.fail(status, "The server closed its output.")
