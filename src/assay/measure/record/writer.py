"""Writes one connection's recording, on a thread of its own so that no message waits for a disk.

A recording is JSON lines. The first has `assay_recording`, the format's version. Each other has
`at` (seconds from the start), `sender`, and a message's `text`, or only its `bytes` if it was too
large. A last line with `stopped` says which bound was reached.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Literal

from assay.base.errors import AssayError, warn
from assay.base.secrets import Secrets
from assay.measure.protocol.framing import Lines

VERSION_KEY, VERSION = "assay_recording", 1
PREFIX = "recording-"

MIB = 2**20
MAX_MESSAGE_BYTES = 16 * MIB
MAX_FILE_BYTES = 128 * MIB
MAX_FOLDER_BYTES = 1024 * MIB
MAX_BACKLOG_BYTES = 64 * MIB  # in memory, waiting for the disk
LAST_WRITE_SECONDS = 5

Sender = Literal["client", "server"]
Chunk = tuple[float, Sender, bytes]


class Writer:
    def __init__(self, folder: Path, secrets: Secrets) -> None:
        self._folder = folder
        self._secrets = secrets
        self._started = time.monotonic()
        self._chunks: SimpleQueue[Chunk | None] = SimpleQueue()
        # Each count has one thread that adds to it, so none needs a lock.
        self._queued = {"client": 0, "server": 0}
        self._taken = 0
        self._is_behind = False
        self._thread = Thread(target=self._write, daemon=True)
        self._thread.start()

    def add(self, sender: Sender, data: bytes) -> None:
        """Takes the next bytes of one side's stream, or none at its end. It never waits."""
        if self._is_behind or not self._thread.is_alive():
            return
        self._queued[sender] += len(data)
        if sum(self._queued.values()) - self._taken > MAX_BACKLOG_BYTES:
            self._is_behind = True
            self._chunks.put(None)
        else:
            self._chunks.put((time.monotonic() - self._started, sender, data))

    def close(self) -> None:
        self._chunks.put(None)
        self._thread.join(LAST_WRITE_SECONDS)

    def _write(self) -> None:
        try:
            self._write_file(_prepared(self._folder))
        except (AssayError, OSError) as error:
            with suppress(OSError):  # the client may have closed stderr
                warn(f"assay record is not recording to {self._folder}, but goes on. {error}")

    def _write_file(self, folder: Path) -> None:
        _check_folder(folder, 0)
        now = datetime.now(UTC)
        path = folder / f"{PREFIX}{now:%Y%m%dT%H%M%SZ}-{os.urandom(3).hex()}.jsonl"
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            size = file.write(_line({VERSION_KEY: VERSION, "started": now.isoformat()}))
            file.flush()
            try:
                for line in self._lines():
                    if size + len(line) > MAX_FILE_BYTES:
                        raise AssayError(f"The file reached {MAX_FILE_BYTES // MIB} MiB.")
                    if (size + len(line)) // MIB > size // MIB:  # others write here too
                        _check_folder(folder, len(line))
                    size += file.write(line)
                    file.flush()
            except AssayError as error:
                file.write(_line({"stopped": str(error)}))
                raise

    def _lines(self) -> Iterator[bytes]:
        streams = {"client": Lines(MAX_MESSAGE_BYTES), "server": Lines(MAX_MESSAGE_BYTES)}
        while chunk := self._chunks.get():
            at, sender, data = chunk
            self._taken += len(data)
            stream = streams[sender]
            for size, message in stream.feed(data):
                yield self._entry(at, sender, size, message)
            if not data and stream.size:
                yield self._entry(at, sender, *stream.take())
        if self._is_behind:
            raise AssayError("The disk could not keep up.")

    def _entry(self, at: float, sender: Sender, size: int, message: bytes | None) -> bytes:
        entry = {"at": round(at, 3), "sender": sender}
        if message is None:
            return _line(entry | {"bytes": size})
        return _line(entry | {"text": self._secrets.mask(message).decode(errors="replace")})


def _line(entry: dict[str, object]) -> bytes:
    return json.dumps(entry, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"


def _prepared(folder: Path) -> Path:
    """Makes a new or empty folder private, and hides it from git. Any other is the user's."""
    # No shell reads a client's settings, so nothing has expanded a `~`.
    folder = Path(os.path.expanduser(folder))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        (folder / ".gitignore").write_text("*\n")
        folder.chmod(0o700)
    return folder


def _check_folder(folder: Path, more: int) -> None:
    used = 0
    for file in folder.glob(f"{PREFIX}*.jsonl"):
        with suppress(FileNotFoundError):
            used += file.stat().st_size
    if used + more >= MAX_FOLDER_BYTES:
        raise AssayError(f"The folder reached {MAX_FOLDER_BYTES // MIB} MiB. Delete old files.")
