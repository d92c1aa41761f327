""".NET assemblies, as dnfile reads them."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib.metadata import version
from typing import Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from assay_server.artifacts import read_artifact
from assay_server.errors import ToolError
from assay_server.evidence import Evidence, Provider, Store
from assay_server.tool import Arguments, Tool
from assay_server.views import Summary, summary

INSPECT, BOUNDARIES = "inspect_managed_artifact", "inspect_managed_native_boundaries"
STATIC = "This is static analysis: the assembly was not loaded or executed."
DECLARED_ONLY = (
    "Only declared P/Invoke imports are listed. Native code can also be reached by dynamic "
    "loading, COM or mixed-mode code, so an empty list does not show that there is none."
)


class Reference(TypedDict):
    name: str
    version: str


class Type(TypedDict):
    namespace: str
    name: str
    methods: list[str]


class Assembly(TypedDict):
    assembly_name: str | None
    assembly_version: str | None
    module_name: str
    mvid: str
    container: Literal["PE32", "PE32+"]
    il_only: bool
    machine: str
    metadata_version: str
    assembly_refs: list[Reference]
    types: list[Type]


class Import(TypedDict):
    module: str
    import_name: str
    mapping_flags: int
    managed_name: str


class Boundaries(TypedDict):
    module_refs: list[str]
    pinvoke_imports: list[Import]


class Inspect(Arguments):
    path: str = Field(description="A local .NET .dll or .exe file.")
    detail: Literal["complete", "summary"] = Field(
        default="complete",
        description=(
            "complete includes every type, method name and assembly reference. summary gives "
            "the identity and container, and counts the rest."
        ),
    )


class InspectBoundaries(Arguments):
    path: str = Field(description="The same file.")
    evidence_id: str = Field(description=f"From {INSPECT}, on that file.")


def _inspect(arguments: Inspect, store: Store) -> Evidence[Assembly] | Summary:
    binary = read_artifact(arguments.path)
    with _parsed(binary) as image:
        result = _assembly(image)
    evidence = store.retain(
        operation=INSPECT,
        artifact=binary,
        parameters={},
        provider=Provider(name="dnfile", version=version("dnfile")),
        result=result,
        limitations=[STATIC, "Names and versions are as declared: no signature was verified."],
    )
    return summary(evidence) if arguments.detail == "summary" else evidence


def _inspect_boundaries(arguments: InspectBoundaries, store: Store) -> Evidence[Boundaries]:
    inspected, binary = store.get(arguments.evidence_id), read_artifact(arguments.path)
    if inspected["subject"]["sha256"] != sha256(binary).hexdigest():
        raise ToolError(
            "artifact_mismatch",
            f"That Evidence is of other bytes. Call {INSPECT} on this file first.",
            arguments.evidence_id,
        )
    with _parsed(binary) as image:
        result = _boundaries(image.net.mdtables)
    return store.retain(
        operation=BOUNDARIES,
        artifact=binary,
        parameters={},
        provider=Provider(name="dnfile", version=version("dnfile")),
        result=result,
        limitations=[STATIC, DECLARED_ONLY],
    )


@contextmanager
def _parsed(binary: bytes) -> Iterator[Any]:
    """dnfile reads lazily, and can raise anything on a damaged file, so its use is guarded too."""
    import dnfile

    try:
        yield dnfile.dnPE(data=binary, clr_lazy_load=True)
    except Exception:
        raise ToolError(
            "invalid_format", "dnfile cannot read the file: it is no whole .NET assembly."
        ) from None


def _assembly(image: Any) -> Assembly:
    tables = image.net.mdtables
    module, manifest = tables.Module[0], next(iter(tables.Assembly or ()), None)
    return Assembly(
        assembly_name=str(manifest.Name) if manifest else None,
        assembly_version=_version(manifest) if manifest else None,
        module_name=str(module.Name),
        mvid=str(module.Mvid),
        container="PE32+" if image.OPTIONAL_HEADER.Magic == 0x20B else "PE32",
        il_only=bool(image.net.Flags.CLR_ILONLY),
        machine=hex(image.FILE_HEADER.Machine),
        metadata_version=image.net.metadata.struct.Version.rstrip(b"\0").decode(),
        assembly_refs=[
            Reference(name=str(row.Name), version=_version(row)) for row in tables.AssemblyRef or ()
        ],
        types=[
            Type(
                namespace=str(row.TypeNamespace),
                name=str(row.TypeName),
                methods=[str(method.row.Name) for method in row.MethodList],
            )
            for row in tables.TypeDef or ()
        ],
    )


def _version(row: Any) -> str:
    return f"{row.MajorVersion}.{row.MinorVersion}.{row.BuildNumber}.{row.RevisionNumber}"


def _boundaries(tables: Any) -> Boundaries:
    return Boundaries(
        module_refs=[str(row.Name) for row in tables.ModuleRef or ()],
        pinvoke_imports=[
            Import(
                module=str(row.ImportScope.row.Name),
                import_name=str(row.ImportName),
                mapping_flags=row.struct.MappingFlags,
                managed_name=str(row.MemberForwarded.row.Name),
            )
            for row in tables.ImplMap or ()
        ],
    )


TOOLS: list[Tool[Any]] = [
    Tool(
        name=INSPECT,
        description=(
            "Read a .NET assembly's identity, MVID, PE container, references and types, without "
            "loading it. With either detail, the complete Evidence is retained under the same id."
        ),
        arguments=Inspect,
        reply=Evidence[Assembly] | Summary,
        run=_inspect,
    ),
    Tool(
        name=BOUNDARIES,
        description=(
            "List the module references and P/Invoke imports, in metadata order, of an assembly "
            f"that {INSPECT} has read."
        ),
        arguments=InspectBoundaries,
        reply=Evidence[Boundaries],
        run=_inspect_boundaries,
    ),
]
