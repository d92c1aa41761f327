"""The classes and declared methods of a file in Android's "Dalvik executable format" (DEX)."""

import re
import zlib
from collections.abc import Iterator

from assay.base.schema import Json
from assay.prepare.oracles.formats.byte_view import ByteView

MAGIC = re.compile(rb"dex\n0(3[5-9]|40)\0")
LITTLE_ENDIAN = 0x12345678
# A method's flags, as dexdump spells them.
ACCESS = {
    0x1: "PUBLIC",
    0x2: "PRIVATE",
    0x4: "PROTECTED",
    0x8: "STATIC",
    0x10: "FINAL",
    0x20: "SYNCHRONIZED",
    0x40: "BRIDGE",
    0x80: "VARARGS",
    0x100: "NATIVE",
    0x400: "ABSTRACT",
    0x800: "STRICT",
    0x1000: "SYNTHETIC",
    0x10000: "CONSTRUCTOR",
    0x20000: "DECLARED_SYNCHRONIZED",
}


def decode_modified_utf8(data: bytes) -> str:
    """Decodes UTF-8 in which zero may take two bytes, and a character two surrogates."""
    try:
        halves = data.replace(b"\xc0\x80", b"\0").decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return data.decode(errors="replace")
    return halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


class Dex:
    def __init__(self, file: ByteView) -> None:
        if not MAGIC.match(file.data) or file.number(40) != LITTLE_ENDIAN:
            file.refuse("not a little-endian DEX file of version 035 to 040")
        size = file.number(32)
        if size != file.size:
            file.refuse(f"it declares {size:,} bytes and has {file.size:,}", 32)
        if zlib.adler32(memoryview(file.data)[12:]) != file.number(8):
            file.refuse("its checksum does not match", 8)
        self._file = file
        self._strings = self._table(56, 4, "string")
        self._types = self._table(64, 4, "type")
        self._prototypes = self._table(72, 12, "prototype")
        self._methods = self._table(88, 8, "method")
        self._classes = self._table(96, 32, "class")

    def classes(self) -> Iterator[tuple[str, int]]:
        """Yields each defined class's descriptor, and the offset of its members."""
        for at in range(0, self._classes.size, 32):
            type_, members = self._classes.unpack("I20xI", at)
            yield self._type(type_), members

    def methods(self, members: int, name: str) -> Iterator[Json]:
        """Yields a class's own methods that have this name: direct ones, then virtual ones."""
        if not members:
            return
        numbers = self._leb128s(members)
        static_fields, instance_fields, direct, virtual = (next(numbers) for _ in range(4))
        for _ in range(2 * (static_fields + instance_fields)):
            next(numbers)
        for count in (direct, virtual):
            index = 0
            for _ in range(count):
                index += next(numbers)
                flags = next(numbers)
                next(numbers)  # the offset of its code
                prototype, name_index = self._methods.unpack("2xHI", 8 * index)
                if self._string(name_index) == name:
                    access = " ".join(word for bit, word in ACCESS.items() if flags & bit)
                    yield {"descriptor": self._descriptor(prototype), "access": access}

    def _table(self, at: int, width: int, what: str) -> ByteView:
        count, offset = self._file.unpack("II", at)
        return self._file.part(offset, count * width, f"the {what} table")

    def _leb128(self, at: int) -> tuple[int, int]:
        """Returns the number at `at`, and the offset after it."""
        value = 0
        for index, byte in enumerate(self._file.take(at, min(5, self._file.size - at))):
            value |= (byte & 0x7F) << 7 * index
            if byte < 0x80:
                return value, at + index + 1
        return self._file.refuse("a number has no end", at)

    def _leb128s(self, at: int) -> Iterator[int]:
        while True:
            value, at = self._leb128(at)
            yield value

    def _string(self, index: int) -> str:
        _, at = self._leb128(self._strings.number(4 * index))
        return decode_modified_utf8(self._file.terminated(at))

    def _type(self, index: int) -> str:
        return self._string(self._types.number(4 * index))

    def _descriptor(self, prototype: int) -> str:
        returns, at = self._prototypes.unpack("4xII", 12 * prototype)
        count = self._file.number(at) if at else 0
        types = (self._type(self._file.number(at + 4 + 2 * index, 2)) for index in range(count))
        return f"({''.join(types)}){self._type(returns)}"
