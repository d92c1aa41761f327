"""A small ZIP reader for captures. The oracle uses `zipfile`, and the two share no parser."""

import struct
import zlib
from dataclasses import dataclass

from assay_server.errors import ToolError

MAX_MEMBERS = 100_000
MAX_EXPANDED_BYTES = 256 * 2**20

STORED, DEFLATED = 0, 8
ENCRYPTED, UTF8_NAME = 1, 1 << 11
IN_ZIP64 = 0xFFFFFFFF
RECORD = struct.Struct("<4s4xHH4xIIIHHH8xI")


def invalid(cause: str) -> ToolError:
    return ToolError("invalid_format", f"The capture cannot be read: {cause}.")


@dataclass(frozen=True)
class Entry:
    name: str
    index: int
    size: int
    method: int
    crc: int
    stored: memoryview

    def content(self) -> bytes:
        try:
            content = (
                zlib.decompressobj(-15).decompress(self.stored, self.size + 1)
                if self.method == DEFLATED
                else bytes(self.stored)
            )
        except zlib.error:
            raise invalid(f"{self.name} does not inflate") from None
        if (len(content), zlib.crc32(content)) != (self.size, self.crc):
            raise invalid(f"{self.name} does not match its size and CRC")
        return content


def entries(archive: bytes) -> list[Entry]:
    """In directory order."""
    try:
        found = _directory(archive)
    except (struct.error, OverflowError):
        raise invalid("it is not a whole ZIP archive") from None
    if sum(max(entry.size, len(entry.stored)) for entry in found) > MAX_EXPANDED_BYTES:
        raise ToolError(
            "artifact_too_large", f"The limit is {MAX_EXPANDED_BYTES >> 20} MiB when expanded."
        )
    return found


def _directory(archive: bytes) -> list[Entry]:
    end = archive.rfind(b"PK\5\6", -(2**16 + 22))
    if end < 0:
        raise invalid("it is not a whole ZIP archive")
    count, length, at = struct.unpack_from("<HII", archive, end + 10)
    if archive.startswith(b"PK\6\7", end - 20):
        (end,) = struct.unpack_from("<Q", archive, end - 12)
        count, length, at = struct.unpack_from("<QQQ", archive, end + 32)
    if count > MAX_MEMBERS:
        raise ToolError("artifact_too_large", f"The limit is {MAX_MEMBERS:,} members.")
    found, stop = [], at + length
    for index in range(count):
        entry, at = _entry(archive, index, at)
        found.append(entry)
    if at != stop:
        raise invalid("its directory does not hold the members it declares")
    return found


def _entry(archive: bytes, index: int, at: int) -> tuple[Entry, int]:
    """The directory's record at `at`, and where the next one starts."""
    mark, flags, method, crc, packed, size, *lengths, start = RECORD.unpack_from(archive, at)
    if mark != b"PK\1\2":
        raise invalid("its directory does not hold the members it declares")
    name_at = at + RECORD.size
    extra_at = name_at + lengths[0]
    name = archive[name_at:extra_at].decode("utf-8" if flags & UTF8_NAME else "cp437", "replace")
    if flags & ENCRYPTED or method not in (STORED, DEFLATED):
        raise invalid(f"{name} is encrypted, or neither stored nor deflated")
    extra = archive[extra_at : extra_at + lengths[1]]
    size, packed, start = _widened([size, packed, start], extra)
    start += 30 + sum(struct.unpack_from("<HH", archive, start + 26))  # Past the local header.
    stored = memoryview(archive)[start : start + packed]
    return Entry(name, index, size, method, crc, stored), name_at + sum(lengths)


def _widened(values: list[int], extra: bytes) -> list[int]:
    """Takes each value that did not fit in 32 bits from the ZIP64 extra field."""
    if IN_ZIP64 not in values:
        return values
    at = 0
    while (field := struct.unpack_from("<HH", extra, at))[0] != 1:
        at += 4 + field[1]
    wide = iter(struct.unpack_from(f"<{values.count(IN_ZIP64)}Q", extra, at + 4))
    return [next(wide) if value == IN_ZIP64 else value for value in values]
