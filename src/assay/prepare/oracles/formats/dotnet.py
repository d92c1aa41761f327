"""The identity and native imports of a .NET assembly, read from its PE headers and metadata."""

from pathlib import Path

from assay.base.schema import Json, Schema
from assay.prepare.oracles.formats.byte_view import ByteView
from assay.prepare.oracles.formats.cli_metadata import Metadata
from assay.prepare.oracles.formats.snapshot import snapshot

MAX_BYTES = 256 * 2**20
# By the optional header's magic: its name, and where it counts its data directories.
CONTAINERS = {0x10B: ("PE32", 92), 0x20B: ("PE32+", 108)}
CLI_DIRECTORY = 14
IL_ONLY = 1


class Parameters(Schema):
    """This oracle takes no parameters."""


def read(path: Path, parameters: Parameters) -> Json:
    """Returns the facts of the assembly at `path`. A module with no manifest has no name."""
    image = _Image(ByteView.of(path.name, snapshot(path, MAX_BYTES)))
    address, size, flags = image.cli_header().unpack("III", 8)
    metadata = Metadata(image.mapped(address, size, "the CLI metadata"))
    return {
        **_identity(metadata),
        "container": image.container,
        "il_only": bool(flags & IL_ONLY),
        "pe_magic": hex(image.magic),
        "machine": hex(image.machine),
        "clr_flags": flags,
        "metadata_version": metadata.version,
        "typedef_rows": metadata.counts["TypeDef"],
        "methoddef_rows": metadata.counts["MethodDef"],
        **_native_imports(metadata),
    }


class _Image:
    """The PE container."""

    def __init__(self, file: ByteView) -> None:
        if file.data[:2] != b"MZ":
            file.refuse("not a PE file")
        at = file.number(0x3C)
        if file.take(at, 4) != b"PE\0\0":
            file.refuse("not a PE file")
        self.machine, count, optional_size = file.unpack("HH12xH", at + 4)
        self._optional = file.part(at + 24, optional_size, "the optional header")
        self.magic = self._optional.number(0, 2)
        if self.magic not in CONTAINERS:
            self._optional.refuse(f"unknown PE magic {self.magic:#x}")
        self.container, self._directories = CONTAINERS[self.magic]

        table = file.part(at + 24 + optional_size, 40 * count, "the section table")
        headers = (table.unpack("III", 40 * index + 12) for index in range(count))
        self._sections = [
            (address, file.part(offset, size, "a section"))
            for address, size, offset in headers
            if size
        ]

    def cli_header(self) -> ByteView:
        listed = self._optional.number(self._directories) > CLI_DIRECTORY
        address = listed and self._optional.number(self._directories + 4 + 8 * CLI_DIRECTORY)
        if not address:
            self._optional.refuse("a native PE file with no CLI header, so not a .NET assembly")
        return self.mapped(address, 72, "the CLI header")

    def mapped(self, address: int, size: int, what: str) -> ByteView:
        for start, section in self._sections:
            if 0 <= address - start < section.size:
                return section.part(address - start, size, what)
        return self._optional.refuse(f"{what}, at address {address:#x}, is in no section")


def _identity(metadata: Metadata) -> Json:
    name = version = None
    if metadata.counts["Assembly"]:
        assembly = metadata.row("Assembly", 1)
        name = metadata.string(assembly[7])
        version = ".".join(map(str, assembly[1:5]))
    _, module_name, mvid, _, _ = metadata.row("Module", 1)
    return {
        "assembly_name": name,
        "assembly_version": version,
        "module_name": metadata.string(module_name),
        "mvid": metadata.guid(mvid),
    }


def _native_imports(metadata: Metadata) -> Json:
    imports = []
    managed_names = []
    for flags, member, name, scope in metadata.rows("ImplMap"):
        module = metadata.string(*metadata.row("ModuleRef", scope))
        imports.append(
            {"module": module, "import_name": metadata.string(name), "mapping_flags": flags}
        )
        table, column = ("MethodDef", 3) if member & 1 else ("Field", 1)
        managed_names.append(metadata.string(metadata.row(table, member >> 1)[column]))
    return {
        "module_refs": [metadata.string(name) for (name,) in metadata.rows("ModuleRef")],
        "pinvoke_imports": imports,
        "pinvoke_managed_method_names": managed_names,
    }
