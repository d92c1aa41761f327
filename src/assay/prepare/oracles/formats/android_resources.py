"""Android's compiled resources: binary XML and the resource table, as in ResourceTypes.h."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from assay.prepare.oracles.formats.byte_view import ByteView
from assay.prepare.oracles.formats.dex import decode_modified_utf8

# Kinds of chunk.
POOL = 1
TABLE = 2
XML = 3
START_ELEMENT = 0x102
END_ELEMENT = 0x103
RESOURCE_MAP = 0x180
PACKAGE = 0x200
TYPE = 0x201
# Types of value.
REFERENCES = (1, 7)
STRING = 3
INTEGERS = range(0x10, 0x20)
# Flags of a string pool, a type chunk and an entry.
UTF8_POOL = 0x100
SPARSE_TYPE = 1
SHORT_OFFSETS = 2
COMPLEX_ENTRY = 1
COMPACT_ENTRY = 8


class Reference(NamedTuple):
    id: int


Value = str | int | Reference | None


@dataclass
class Element:
    name: str
    # By resource id where there is one, as Android does: shrinkers blank those names.
    attributes: dict[int | str, Value] = field(default_factory=dict)
    children: list["Element"] = field(default_factory=list)

    def children_named(self, *names: str) -> list["Element"]:
        return [child for child in self.children if child.name in names]


def read_xml(file: ByteView) -> Element:
    """Returns the document, whose child is the root element."""
    chunks = list(_children(_outermost(file, XML, "binary XML")))
    pool = _Pool(file, chunks)
    ids = [
        chunk.view.number(at)
        for chunk in chunks
        if chunk.kind == RESOURCE_MAP
        for at in range(chunk.header, chunk.view.size, 4)
    ]
    unclosed = [Element("")]
    for kind, header, view in chunks:
        if kind == START_ELEMENT:
            name, start, size, count = view.unpack("IHHH", header + 4)
            element = Element(pool.string(name))
            for index in range(count):
                key, type_, data = view.unpack("4xI7xBI", header + start + index * size)
                known = ids[key] if key < len(ids) else 0
                element.attributes[known or pool.string(key)] = pool.value(type_, data)
            unclosed[-1].children.append(element)
            unclosed.append(element)
        elif kind == END_ELEMENT:
            unclosed.pop()
            if not unclosed:
                view.refuse("an element ends that never started")
    if len(unclosed) > 1:
        file.refuse("an element never ends", file.size)
    return unclosed[0]


class ResourceTable:
    """The values of the default configuration: no language, density or API level."""

    def __init__(self, file: ByteView) -> None:
        chunks = list(_children(_outermost(file, TABLE, "a resource table")))
        self._pool = _Pool(file, chunks)
        self._types = {
            package.view.number(8) << 8 | chunk.view.number(8, 1): chunk
            for package in chunks
            if package.kind == PACKAGE
            for chunk in _children(package)
            if chunk.kind == TYPE and not any(chunk.view.take(24, chunk.view.number(20) - 4))
        }

    def get(self, reference: Reference) -> Value:
        chunk = self._types.get(reference.id >> 16)
        if not chunk:
            return None
        offset = _entry_offset(chunk, reference.id & 0xFFFF)
        if offset is None:
            return None
        at = chunk.view.number(16) + offset
        size, flags, data = chunk.view.unpack("HHI", at)
        if flags & COMPACT_ENTRY:
            return self._pool.value(flags >> 8, data)
        if flags & COMPLEX_ENTRY:
            return None
        return self._pool.value(*chunk.view.unpack("3xBI", at + size))


class _Chunk(NamedTuple):
    kind: int
    header: int  # Its size.
    view: ByteView


def _chunk(parent: ByteView, at: int) -> _Chunk:
    kind, header, size = parent.unpack("HHI", at)
    if not 8 <= header <= size:
        parent.refuse(f"a chunk of {size} bytes has a header of {header}", at)
    return _Chunk(kind, header, parent.part(at, size, "a chunk"))


def _outermost(file: ByteView, kind: int, what: str) -> _Chunk:
    if file.number(0, 2) != kind:
        file.refuse(f"not {what}")
    return _chunk(file, 0)


def _children(parent: _Chunk) -> Iterator[_Chunk]:
    at = parent.header
    while at < parent.view.size:
        chunk = _chunk(parent.view, at)
        yield chunk
        at += chunk.view.size


def _entry_offset(chunk: _Chunk, index: int) -> int | None:
    flags, count = chunk.view.unpack("B2xI", 9)
    if flags & SPARSE_TYPE:
        pairs = (chunk.view.unpack("HH", chunk.header + 4 * pair) for pair in range(count))
        return next((4 * offset for entry, offset in pairs if entry == index), None)
    if index >= count:
        return None
    width, unit = (2, 4) if flags & SHORT_OFFSETS else (4, 1)
    offset = chunk.view.number(chunk.header + width * index, width)
    return None if offset == 256**width - 1 else unit * offset


class _Pool:
    """The first string pool among some chunks."""

    def __init__(self, file: ByteView, chunks: list[_Chunk]) -> None:
        pools = [chunk for chunk in chunks if chunk.kind == POOL]
        if not pools:
            file.refuse("there is no string pool")
        _, header, self._view = pools[0]
        count, flags, self._start = self._view.unpack("I4xII", 8)
        self._offsets = self._view.part(header, 4 * count, "the string pool's index")
        self._utf8 = bool(flags & UTF8_POOL)

    def value(self, type_: int, data: int) -> Value:
        if type_ == STRING:
            return self.string(data)
        if type_ in REFERENCES:
            return Reference(data)
        return data if type_ in INTEGERS else None

    def string(self, index: int) -> str:
        at = self._start + self._offsets.number(4 * index)
        if not self._utf8:
            length, at = self._length(at, 2)
            return self._view.take(at, 2 * length).decode("utf-16-le", "replace")
        _, at = self._length(at, 1)  # In characters. The length in bytes follows.
        length, at = self._length(at, 1)
        return decode_modified_utf8(self._view.take(at, length))

    def _length(self, at: int, unit: int) -> tuple[int, int]:
        """Returns a length and the offset after it. A set top bit means that it takes two units."""
        is_long, length = divmod(self._view.number(at, unit), 256**unit // 2)
        if not is_long:
            return length, at + unit
        return length * 256**unit + self._view.number(at + unit, unit), at + 2 * unit
