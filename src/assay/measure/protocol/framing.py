"""Cuts a stream of bytes into lines or server-sent events, in bounded memory."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple


class Piece(NamedTuple):
    size: int
    data: bytes | None
    """None for a piece that was past the limit, and was only counted."""


class Buffer:
    """Gathers one piece. Past `limit`, its bytes are counted and dropped."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self._parts: list[bytes] = []

    def add(self, part: bytes) -> None:
        self.size += len(part)
        if self.size <= self.limit:
            self._parts.append(part)
        else:
            self._parts.clear()

    def take(self) -> Piece:
        piece = Piece(self.size, b"".join(self._parts) if self.size <= self.limit else None)
        self.size = 0
        self._parts = []
        return piece


class Lines(Buffer):
    """Lines, with their endings. The buffer holds the one that has not ended yet."""

    def feed(self, chunk: bytes) -> Iterator[Piece]:
        start = 0
        while end := chunk.find(b"\n", start) + 1:
            self.add(chunk[start:end])
            yield self.take()
            start = end
        if start < len(chunk):
            self.add(chunk[start:])


class Events(Buffer):
    """The data of server-sent events. The buffer holds that of the one that has not ended yet.

    The HTTP library's decoder will not do: it replaces bytes that are not UTF-8, and gives up on
    a long event without counting it.
    """

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self._lines = Lines(limit + len(BOM_UTF8 + b"data: \n"))
        self._has_data = False
        self._after_cr = False
        self.last_id: bytes | None = None
        """Where a stream that ends early can be taken up."""
        self.retry_seconds = 1.0
        """How long the server wants a client to wait before that."""

    def feed(self, chunk: bytes) -> Iterator[Piece]:
        for size, line in self._lines.feed(self._with_line_feeds(chunk)):
            if line is None:
                yield Piece(size, None)
            elif line != b"\n":
                self._read_field(line.removeprefix(BOM_UTF8).removesuffix(b"\n"))
            else:
                self._has_data = False
                if self.size:
                    yield self.take()

    def _with_line_feeds(self, chunk: bytes) -> bytes:
        """A line may end with CR, LF or both, and a chunk may end between the two."""
        if not chunk:
            return chunk
        rest = chunk.removeprefix(b"\n") if self._after_cr else chunk
        self._after_cr = chunk.endswith(b"\r")
        return rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n")

    def _read_field(self, line: bytes) -> None:
        name, _, value = line.partition(b":")
        if name == b"data":
            if self._has_data:
                self.add(b"\n")
            self.add(value.removeprefix(b" "))
            self._has_data = True
        elif name == b"id":
            self.last_id = value.strip()
        elif name == b"retry" and value.strip().isdigit():
            self.retry_seconds = int(value.strip()[:9]) / 1000
