"""Checked reads at any offset, for little-endian formats whose parts point at each other."""

import struct
from dataclasses import dataclass, field
from typing import NoReturn

from assay.base.errors import AssayError

# Many pointers to one part could otherwise make a small file cost hours and gigabytes.
MAX_READS = 2_000_000
MAX_READ_BYTES = 128 * 2**20
MAX_TEXT_BYTES = 2**16


@dataclass
class _Spent:
    reads: int = 0
    size: int = 0


@dataclass
class ByteView:
    """Part of a file. Offsets count from the part's start, and in errors from the file's."""

    name: str
    data: bytes
    start: int
    size: int
    spent: _Spent = field(default_factory=_Spent)

    @classmethod
    def of(cls, name: str, data: bytes) -> "ByteView":
        return cls(name, data, 0, len(data))

    def refuse(self, cause: str, at: int = 0) -> NoReturn:
        raise AssayError(f"{self.name}: byte {self.start + at}: {cause}.") from None

    def part(self, at: int, size: int, what: str) -> "ByteView":
        self._need(at, size, what)
        return ByteView(self.name, self.data, self.start + at, size, self.spent)

    def take(self, at: int, size: int) -> bytes:
        self._need(at, size, "a field")
        self.spent.reads += 1
        self.spent.size += size
        if self.spent.reads > MAX_READS or self.spent.size > MAX_READ_BYTES:
            limits = f"{MAX_READS:,} fields or {MAX_READ_BYTES >> 20} MiB"
            self.refuse(f"reading it passes the limit of {limits}", at)
        return self.data[self.start + at : self.start + at + size]

    def unpack(self, layout: str, at: int) -> tuple[int, ...]:
        return struct.unpack(f"<{layout}", self.take(at, struct.calcsize(f"<{layout}")))

    def number(self, at: int, size: int = 4) -> int:
        return int.from_bytes(self.take(at, size), "little")

    def terminated(self, at: int) -> bytes:
        """Returns the bytes before the next zero."""
        self._need(at, 1, "a string")
        start = self.start + at
        end = self.data.find(0, start, start + min(self.size - at, MAX_TEXT_BYTES))
        if end < 0:
            self.refuse(f"a string has no end, or passes {MAX_TEXT_BYTES >> 10} KiB", at)
        return self.take(at, end - start)

    def _need(self, at: int, size: int, what: str) -> None:
        if not 0 <= at <= at + size <= self.size:
            cause = f"{what} of {size:,} bytes does not fit before byte {self.start + self.size}"
            self.refuse(f"{cause}: the file is cut short or damaged", at)
