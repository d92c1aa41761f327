"""ZIP archives, read in bounded memory whatever sizes and counts they declare."""

import copy
import hashlib
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NoReturn
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from assay.base.errors import AssayError
from assay.base.files import digest_file

MAX_BYTES = 4 * 2**30
MAX_MEMBERS = 250_000
MAX_DIRECTORY_BYTES = 32 * 2**20
CHUNK = 2**20
BROKEN = (BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError, RuntimeError)


class Archive:
    def __init__(self, name: str, snapshot: IO[bytes], max_expanded: int) -> None:
        self.name = name
        try:
            self._check_directory(snapshot)
            self._zip = ZipFile(snapshot)
        except (*BROKEN, OSError) as error:
            self.refuse(f"it is not a whole ZIP archive ({error})")
        self.members: list[ZipInfo] = self._zip.infolist()  # in directory order
        declared = sum(member.file_size for member in self.members)
        if declared > max_expanded:
            self.refuse(f"it expands to {declared:,} bytes, past the limit of {max_expanded:,}")

    def refuse(self, cause: str) -> NoReturn:
        raise AssayError(f"{self.name}: {cause}. Check the file, or save it again.") from None

    def chunks(self, member: ZipInfo) -> Iterator[bytes]:
        """Yields the member's bytes. Its size and CRC are checked by the time that they end."""
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
            self.refuse(f"{member.filename} is encrypted, or neither stored nor deflated")
        roomier = copy.copy(member)
        roomier.file_size += 1  # zipfile would silently cut a member that is longer than it says
        size = 0
        try:
            with self._zip.open(roomier) as stream:
                while chunk := stream.read(CHUNK):
                    size += len(chunk)
                    if size > member.file_size:
                        break
                    yield chunk
        except (*BROKEN, OSError) as error:
            self.refuse(f"{member.filename} is damaged ({error})")
        if size != member.file_size:
            self.refuse(
                f"{member.filename} does not have the {member.file_size:,} bytes it declares"
            )

    def read(self, member: ZipInfo, limit: int) -> bytes:
        if member.file_size > limit:
            self.refuse(
                f"{member.filename} has {member.file_size:,} bytes, past the limit of {limit:,}"
            )
        return b"".join(self.chunks(member))

    def _check_directory(self, file: IO[bytes]) -> None:
        """Counts the directory's records before zipfile makes an object for each one."""
        start = file.seek(max(0, file.seek(0, 2) - 2**16 - 128))
        tail = file.read()
        end = tail.rfind(b"PK\5\6", 0, -18)  # a whole record, as zipfile takes
        if end < 0:
            raise BadZipFile("its directory has no end")
        count, size = struct.unpack_from("<HI", tail, end + 10)
        if end >= 76 and tail[end - 20 : end - 16] == b"PK\6\7":  # ZIP64
            end -= 76
            (offset,) = struct.unpack_from("<Q", tail, end + 64)
            # Otherwise zipfile would read some other directory than the one counted here.
            if offset != start + end or not tail.startswith(b"PK\6\6", end):
                raise BadZipFile("its ZIP64 directory has no end")
            count, size = struct.unpack_from("<QQ", tail, end + 32)
        if count > MAX_MEMBERS or size > MAX_DIRECTORY_BYTES:
            limits = f"{MAX_MEMBERS:,} members and {MAX_DIRECTORY_BYTES >> 20} MiB"
            self.refuse(f"its directory declares more than the limits of {limits}")
        file.seek(start + end - size)
        directory = file.read(size)
        at = found = 0
        while at < size and found <= count:
            at += 46 + sum(struct.unpack_from("<3H", directory, at + 28))
            found += 1
        if found != count:
            self.refuse(f"its directory does not hold the {count:,} members it declares")


@contextmanager
def open_archive(path: Path, max_expanded: int) -> Iterator[Archive]:
    """Reads one snapshot of the file, and checks at the end that the file still equals it."""
    with TemporaryFile() as snapshot, path.open("rb") as source:
        left = path.stat().st_size
        if left > MAX_BYTES:
            raise AssayError(f"{path.name}: it is larger than the limit of {MAX_BYTES >> 30} GiB.")
        taken = hashlib.sha256()
        while chunk := source.read(min(CHUNK, left)):
            left -= snapshot.write(chunk)
            taken.update(chunk)
        archive = Archive(path.name, snapshot, max_expanded)
        yield archive
        if digest_file(path) != taken.hexdigest():
            archive.refuse("it changed while it was being read")
