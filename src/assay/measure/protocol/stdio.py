"""The stdio transport. A frame is one line."""

from assay.measure.protocol.framing import Lines, Piece
from assay.measure.protocol.recorder import MAX_TRIAL_BYTES
from assay.measure.protocol.transport import Receive, ServerSide, Transport
from assay.measure.supervisor.pipes import Pipe
from assay.measure.supervisor.supervisor import Process


class StdioTransport(Transport):
    def __init__(self, server: ServerSide, receive: Receive, through: Pipe | None) -> None:
        """The server's bytes also go to `through`, as they arrive."""
        self._server = server
        self._receive = receive
        self._through = through
        self._process: Process

    async def start(self) -> None:
        self._process = await self._server.spawn()
        self._server.readers.start_soon(self._server.stderr.follow, self._process.stderr)
        self._server.readers.start_soon(self._read)

    async def send(self, line: bytes) -> None:
        self._server.recorder.record("client", line)
        await self._process.stdin.write(line)

    def close(self) -> None:
        self._process.stdin.close()

    async def _read(self) -> None:
        recorder = self._server.recorder
        lines = Lines(recorder.max_reply_bytes)
        try:
            while not recorder.flooded and (chunk := await self._process.stdout.read()):
                if self._through and lines.size <= lines.limit:
                    await self._through.write(chunk)
                for line in lines.feed(chunk):
                    if recorder.flooded:
                        break
                    await self._pass_on(line)
                recorder.watch_unended(lines.size)
                if lines.size > max(MAX_TRIAL_BYTES, 2 * lines.limit):
                    recorder.fail_stalled()
                    break
        finally:
            self._process.stdout.close()
        if lines.size:
            recorder.record_unended(lines.take())
        if not self._process.stdin.closed:
            self._server.lose()

    async def _pass_on(self, line: Piece) -> None:
        if line.data is None:
            self._server.recorder.record_too_large(line.size)
            return
        for recorded in self._server.recorder.record("server", line.data):
            if not self._server.outcome.failed:
                await self._receive(recorded)
