"""The tables and heaps of CLI metadata, as ECMA-335 lays them out in section II.24."""

from uuid import UUID

from assay.prepare.oracles.formats.byte_view import ByteView

# Columns are a width in bytes, a heap, a table or a coded index. The tables come in file order,
# as far as the last one read: each one's place depends on the width of all before it.
COLUMNS = {
    "Module": "2 #Strings #GUID #GUID #GUID",
    "TypeRef": "ResolutionScope #Strings #Strings",
    "TypeDef": "4 #Strings #Strings TypeDefOrRef Field MethodDef",
    "FieldPtr": "Field",
    "Field": "2 #Strings #Blob",
    "MethodPtr": "MethodDef",
    "MethodDef": "4 2 2 #Strings #Blob Param",
    "ParamPtr": "Param",
    "Param": "2 2 #Strings",
    "InterfaceImpl": "TypeDef TypeDefOrRef",
    "MemberRef": "MemberRefParent #Strings #Blob",
    "Constant": "2 HasConstant #Blob",
    "CustomAttribute": "HasCustomAttribute CustomAttributeType #Blob",
    "FieldMarshal": "HasFieldMarshal #Blob",
    "DeclSecurity": "2 HasDeclSecurity #Blob",
    "ClassLayout": "2 4 TypeDef",
    "FieldLayout": "4 Field",
    "StandAloneSig": "#Blob",
    "EventMap": "TypeDef Event",
    "EventPtr": "Event",
    "Event": "2 #Strings TypeDefOrRef",
    "PropertyMap": "TypeDef Property",
    "PropertyPtr": "Property",
    "Property": "2 #Strings #Blob",
    "MethodSemantics": "2 MethodDef HasSemantics",
    "MethodImpl": "TypeDef MethodDefOrRef MethodDefOrRef",
    "ModuleRef": "#Strings",
    "TypeSpec": "#Blob",
    "ImplMap": "2 MemberForwarded #Strings ModuleRef",
    "FieldRVA": "4 Field",
    "EncLog": "4 4",
    "EncMap": "4",
    "Assembly": "4 2 2 2 2 4 #Blob #Strings #Strings",
}
LATER_TABLES = (
    "AssemblyProcessor AssemblyOS AssemblyRef AssemblyRefProcessor AssemblyRefOS File ExportedType "
    "ManifestResource NestedClass GenericParam MethodSpec GenericParamConstraint"
)
# The bits of each coded index's tag, and the tables that it can name.
CODED = {
    "TypeDefOrRef": (2, "TypeDef TypeRef TypeSpec"),
    "HasConstant": (2, "Field Param Property"),
    "HasCustomAttribute": (
        5,
        "MethodDef Field TypeRef TypeDef Param InterfaceImpl MemberRef Module DeclSecurity "
        "Property Event StandAloneSig ModuleRef TypeSpec Assembly AssemblyRef File ExportedType "
        "ManifestResource GenericParam GenericParamConstraint MethodSpec",
    ),
    "HasFieldMarshal": (1, "Field Param"),
    "HasDeclSecurity": (2, "TypeDef MethodDef Assembly"),
    "MemberRefParent": (3, "TypeDef TypeRef ModuleRef MethodDef TypeSpec"),
    "HasSemantics": (1, "Event Property"),
    "MethodDefOrRef": (1, "MethodDef MemberRef"),
    "MemberForwarded": (1, "Field MethodDef"),
    "CustomAttributeType": (3, "MethodDef MemberRef"),
    "ResolutionScope": (2, "Module ModuleRef AssemblyRef TypeRef"),
}
WIDE_HEAP_FLAGS = {"#Strings": 1, "#GUID": 2, "#Blob": 4}
EXTRA_DATA_FLAG = 0x40


class Metadata:
    def __init__(self, root: ByteView) -> None:
        if root.take(0, 4) != b"BSJB":
            root.refuse("the CLI metadata has no signature")
        version = root.part(16, root.number(12), "the metadata version")
        self.version = version.take(0, version.size).partition(b"\0")[0].decode(errors="replace")
        streams = _streams(root, 16 + version.size)
        if missing := {"#~", "#Strings", "#GUID"} - streams.keys():
            root.refuse(f"the CLI metadata has no {min(missing)} stream")
        self._strings = streams["#Strings"]
        self._guids = streams["#GUID"]
        self._stream = streams["#~"]

        self._flags, present = self._stream.unpack("BxQ", 6)
        self.counts = dict.fromkeys([*COLUMNS, *LATER_TABLES.split()], 0)
        if present >> len(self.counts):
            self._stream.refuse("the CLI metadata declares an unknown table", 8)
        at = 24
        for number, table in enumerate(self.counts):
            if present >> number & 1:
                self.counts[table] = self._stream.number(at)
                at += 4
        if self._flags & EXTRA_DATA_FLAG:
            at += 4

        self._tables: dict[str, tuple[ByteView, str]] = {}
        for table, columns in COLUMNS.items():
            widths = [self._width(column) for column in columns.split()]
            rows = self._stream.part(at, sum(widths) * self.counts[table], f"the {table} table")
            self._tables[table] = rows, "".join("H" if width == 2 else "I" for width in widths)
            at += rows.size

    def row(self, table: str, index: int) -> tuple[int, ...]:
        """Returns a row of a table. Rows count from 1."""
        rows, layout = self._tables[table]
        if not 1 <= index <= self.counts[table]:
            rows.refuse(f"the {table} table has no row {index}")
        return rows.unpack(layout, (index - 1) * rows.size // self.counts[table])

    def rows(self, table: str) -> list[tuple[int, ...]]:
        return [self.row(table, index + 1) for index in range(self.counts[table])]

    def string(self, index: int) -> str:
        try:
            return self._strings.terminated(index).decode()
        except UnicodeDecodeError:
            self._strings.refuse("a name is not UTF-8", index)

    def guid(self, index: int) -> str:
        return str(UUID(bytes_le=self._guids.take(16 * (index - 1), 16)))

    def _width(self, column: str) -> int:
        if column.isdigit():
            return int(column)
        if column in WIDE_HEAP_FLAGS:
            return 4 if self._flags & WIDE_HEAP_FLAGS[column] else 2
        bits, tables = CODED.get(column, (0, column))
        return 4 if max(self.counts[table] for table in tables.split()) >> (16 - bits) else 2


def _streams(root: ByteView, at: int) -> dict[str, ByteView]:
    streams: dict[str, ByteView] = {}
    count = root.number(at + 2, 2)
    at += 4
    for _ in range(count):
        offset, size = root.unpack("II", at)
        name = root.terminated(at + 8).decode("latin-1")
        # The unoptimised table stream has the same layout.
        streams.setdefault("#~" if name == "#-" else name, root.part(offset, size, "a stream"))
        at += 12 + len(name) // 4 * 4
    return streams
