"""The interface of a WebAssembly module, read from its binary with no outside program.

The layout is that of the core specification's "Binary Format" chapter, release 3.0. Only the
section table, imports, exports and debug names are decoded: this is not a validator.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.schema import Json, Schema
from assay.prepare.oracles.formats.snapshot import snapshot

MAX_BYTES = 256 * 2**20  # Of the file, and of all its export forms together.
MAX_ENTRIES = 100_000  # Sections, imports or exports.
MAX_DEBUG_NAMES = 1_000_000  # Of one kind.
MAX_NAME_BYTES = 100_000

# By id, in the order that a module must keep, and named as wasm-objdump names them.
SECTIONS = {
    0: "Custom",
    1: "Type",
    2: "Import",
    3: "Function",
    4: "Table",
    5: "Memory",
    13: "Tag",
    6: "Global",
    7: "Export",
    8: "Start",
    9: "Elem",
    12: "DataCount",
    10: "Code",
    11: "Data",
}
KINDS = {0: "func", 1: "table", 2: "memory", 3: "global", 4: "tag"}
KIND_DEFINED_IN = {
    "Function": "func",
    "Table": "table",
    "Memory": "memory",
    "Global": "global",
    "Tag": "tag",
}
KIND_NAMED_IN = {1: "func", 5: "table", 6: "memory", 7: "global", 11: "tag"}

NOT_IN_STRING = re.compile(rb'[^ -~]|["\\]')
NOT_IN_IDENTIFIER = re.compile(rb'[^!-~]|["(),;\[\]{}]')


class Parameters(Schema):
    """This oracle takes no parameters."""


def read(path: Path, parameters: Parameters) -> Json:
    """Returns the facts of the module at `path`."""
    data = snapshot(path, MAX_BYTES)
    reader = _Reader(path, memoryview(data), 0, len(data))
    module = _Module()
    module.read(reader)
    return {
        "section_count": len(module.sections),
        "import_count": module.imports.total(),
        "export_count": len(module.exports),
        "imports_by_kind": dict(sorted(module.imports.items())),
        "sections": module.sections,
        "exports": list(module.exports.values()),
        "export_forms": list(_export_forms(module, reader)),
    }


@dataclass
class _Reader:
    """A cursor over part of the file. Offsets count from the start of the file."""

    path: Path
    data: memoryview
    offset: int
    end: int

    @property
    def remaining(self) -> int:
        return self.end - self.offset

    def error(self, cause: str, offset: int | None = None) -> AssayError:
        return AssayError(
            f"{self.path}: byte {self.offset if offset is None else offset}: {cause}."
        )

    def take(self, size: int) -> memoryview:
        if size > self.remaining:
            raise self.error(f"cut short, with {self.remaining} of {size} bytes left")
        self.offset += size
        return self.data[self.offset - size : self.offset]

    def byte(self) -> int:
        return self.take(1)[0]

    def choice(self, choices: dict[int, str], what: str) -> str:
        code = self.byte()
        if code not in choices:
            raise self.error(f"unknown {what} {code:#04x}", self.offset - 1)
        return choices[code]

    def integer(self, bits: int = 32) -> int:
        """Reads an unsigned LEB128, which may be padded up to its full width."""
        start = self.offset
        value = 0
        for shift in range(0, bits, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80 and value < 1 << bits:
                return value
        raise self.error(f"an integer does not fit in {bits} bits", start)

    def count(self, limit: int = MAX_BYTES) -> int:
        """Reads a vector's length. Each item takes a byte or more, which exposes a forged one."""
        start = self.offset
        count = self.integer()
        if count > self.remaining:
            raise self.error(f"a length of {count}, with only {self.remaining} bytes left", start)
        if count > limit:
            raise self.error(f"a length of {count} passes the limit of {limit}", start)
        return count

    def name(self) -> str:
        start = self.offset
        try:
            return str(self.take(self.count(MAX_NAME_BYTES)), "utf-8")
        except UnicodeDecodeError:
            raise self.error("a name is not UTF-8", start) from None

    def payload(self) -> "_Reader":
        """Step over a size and that many bytes, and return a reader for them."""
        size = len(self.take(self.count()))
        return _Reader(self.path, self.data, self.offset - size, self.offset)

    def finish(self) -> None:
        if self.remaining:
            raise self.error(f"{self.remaining} bytes follow the last entry of a section")


@dataclass
class _Module:
    sections: list[Json] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # Entries, by section.
    imports: Counter[str] = field(default_factory=Counter)  # By kind.
    exports: dict[str, Json] = field(default_factory=dict)  # By name.
    identifiers: dict[str, dict[int, str]] = field(default_factory=dict)  # By kind and index.

    def read(self, reader: _Reader) -> None:
        if bytes(reader.data[:4]) != b"\0asm":
            raise reader.error("not a WebAssembly binary")
        if bytes(reader.take(8)[4:]) != b"\1\0\0\0":
            raise reader.error("not a core module of version 1 (components are not read)", 4)

        may_follow = iter(SECTIONS.values())  # `in` consumes it, so repeats are refused too.
        while reader.remaining:
            if len(self.sections) == MAX_ENTRIES:
                raise reader.error(f"more than {MAX_ENTRIES} sections")
            name = reader.choice(SECTIONS, "section id")
            if name != "Custom" and name not in may_follow:
                raise reader.error(f"{name} section is repeated or misplaced", reader.offset - 1)
            self._read_section(name, reader.payload())
        # Catches most files that are cut exactly between two sections.
        declared = self.counts["Function"]
        defined = self.counts["Code"]
        if declared != defined:
            raise reader.error(f"{declared} functions are declared and {defined} defined")

    def _read_section(self, name: str, reader: _Reader) -> None:
        section: Json = {"name": name, "payload_start": reader.offset, "size": reader.remaining}
        self.sections.append(section)
        match name:
            case "Custom":
                section["custom_name"] = reader.name()
                if section["custom_name"] == "name":
                    self._read_debug_names(reader)
            case "Import":
                section["count"] = self._read_imports(reader)
            case "Export":
                section["count"] = self._read_exports(reader)
            case "DataCount":
                section["count"] = reader.integer()
            case "Start":
                reader.integer()
            case _:
                section["count"] = self.counts[name] = reader.count()

    def _read_imports(self, reader: _Reader) -> int:
        for _ in range(reader.count(MAX_ENTRIES)):
            reader.name()
            reader.name()
            kind = reader.choice(KINDS, "import kind")
            _skip_import_type(reader, kind)
            self.imports[kind] += 1
        reader.finish()
        return self.imports.total()

    def _read_exports(self, reader: _Reader) -> int:
        defined = Counter({kind: self.counts[name] for name, kind in KIND_DEFINED_IN.items()})
        known = self.imports + defined
        for _ in range(reader.count(MAX_ENTRIES)):
            start = reader.offset
            name = reader.name()
            kind = reader.choice(KINDS, "export kind")
            index = reader.integer()
            if name in self.exports:
                raise reader.error("two exports have the same name", start)
            if index >= known[kind]:
                raise reader.error(f"an export of {kind} {index}, which does not exist", start)
            self.exports[name] = {"name": name, "kind": kind, "index": index}
        reader.finish()
        return len(self.exports)

    def _read_debug_names(self, reader: _Reader) -> None:
        while reader.remaining:
            start = reader.offset
            kind = KIND_NAMED_IN.get(reader.byte())
            names = reader.payload()
            if kind in self.identifiers:
                raise reader.error(f"{kind} names are given twice", start)
            if kind:
                self.identifiers[kind] = dict(_identifiers(names))


def _skip_import_type(reader: _Reader, kind: str) -> None:
    match kind:
        case "func":
            reader.integer()
        case "table":
            _skip_value_type(reader)
            _skip_limits(reader)
        case "memory":
            _skip_limits(reader)
        case "global":
            _skip_value_type(reader)
            reader.byte()  # Mutability.
        case "tag":
            reader.byte()  # Attribute.
            reader.integer()


def _skip_value_type(reader: _Reader) -> None:
    if reader.byte() in (0x63, 0x64):  # (ref null TYPE) and (ref TYPE).
        reader.integer(35)  # A signed 33-bit heap type, in up to five bytes.


def _skip_limits(reader: _Reader) -> None:
    flags = reader.byte()
    if flags > 0b1111:
        raise reader.error(f"unknown limits flags {flags:#04x}", reader.offset - 1)
    bits = 64 if flags & 0b0100 else 32
    reader.integer(bits)
    if flags & 0b0001:  # A maximum.
        reader.integer(bits)
    if flags & 0b1000:  # A custom page size.
        reader.integer()


def _identifiers(reader: _Reader) -> Iterator[tuple[int, str]]:
    """Yields names as wasm2wat spells them: repeats get .1, .2 and so on; odd bytes become _."""
    last_suffix: dict[str, int] = {}  # Holds every name taken so far.
    for _ in range(reader.count(MAX_DEBUG_NAMES)):
        index = reader.integer()
        name = reader.name()
        if not name:
            continue
        unique = name
        while unique in last_suffix:
            last_suffix[name] += 1
            unique = f"{name}.{last_suffix[name]}"
        last_suffix[unique] = 0
        yield index, "$" + NOT_IN_IDENTIFIER.sub(b"_", unique.encode()).decode()
    reader.finish()


def _export_forms(module: _Module, reader: _Reader) -> Iterator[str]:
    size = 0
    for name, export in module.exports.items():
        kind = export["kind"]
        index = export["index"]
        quoted = NOT_IN_STRING.sub(lambda byte: b"\\%02x" % ord(byte[0]), name.encode()).decode()
        identifier = module.identifiers.get(kind, {}).get(index, index)
        form = f'(export "{quoted}" ({kind} {identifier}))'
        # Many exports of one long debug name could otherwise expand a small file to gigabytes.
        size += len(form)
        if size > MAX_BYTES:
            raise reader.error(f"the export forms pass the limit of {MAX_BYTES >> 20} MiB")
        yield form
