"""Runs a provider's program from PATH, within limits of time and output."""

from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from threading import Timer

from assay_server.errors import ToolError

MAX_SECONDS = 120
MAX_OUTPUT_BYTES = 128 * 2**20


class Refusal(ToolError):
    """The program ran to its end and exited with an error."""

    def __init__(self, program: str, reason: str) -> None:
        super().__init__("provider_failed", f"{program} failed: {reason}")
        self.reason = reason


def run(program: str, *arguments: str, package: str, stdin: bytes = b"") -> str:
    """What the program prints. `package` is what to install when the program is missing."""
    # With files for the other two streams, reading stdout alone cannot deadlock.
    with TemporaryFile() as source, TemporaryFile() as stderr:
        source.write(stdin)
        source.seek(0)
        try:
            process = Popen([program, *arguments], stdin=source, stdout=PIPE, stderr=stderr)
        except OSError as error:
            raise ToolError(
                "provider_missing",
                f"Cannot start {program}: {error.strerror}. "
                f"Install {package} and put its programs on the server's PATH.",
            ) from None
        output = _collect(program, process)
        if process.returncode:
            stderr.seek(0)
            raise Refusal(program, stderr.readline(500).decode(errors="replace").strip())
    return output.decode(errors="replace")


def _collect(program: str, process: Popen[bytes]) -> bytes:
    assert process.stdout
    deadline = Timer(MAX_SECONDS, process.kill)
    deadline.start()
    try:
        with process:
            output = process.stdout.read(MAX_OUTPUT_BYTES + 1)
            if len(output) > MAX_OUTPUT_BYTES:
                process.kill()
                raise ToolError(
                    "provider_failed", f"{program} printed more than {MAX_OUTPUT_BYTES >> 20} MiB."
                )
    finally:
        deadline.cancel()
    if process.returncode < 0:
        raise ToolError("provider_failed", f"{program} crashed or ran past {MAX_SECONDS} seconds.")
    return output
