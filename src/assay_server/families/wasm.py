"""WebAssembly modules, as WABT reads them."""

import re
from hashlib import sha256
from typing import Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from assay_server.artifacts import read_artifact
from assay_server.errors import ToolError
from assay_server.evidence import Evidence, Provider, Store
from assay_server.programs import Refusal, run
from assay_server.tool import Arguments, Tool
from assay_server.views import Summary, summary

OPERATION = "inspect_wasm_artifact"
LIMITATIONS = [
    "This is static analysis: nothing was executed, so it shows no run-time behaviour.",
    "Imports and source maps were not fetched, and the WAT is not the original source.",
    "Validity is judged with WABT's default features.",
]

# Names are read from the WAT, which escapes them. wasm-objdump prints them raw.
WAT_IMPORT = re.compile(r'\n  \(import "([^"]*)" "([^"]*)" \((\w+)')
WAT_EXPORT = re.compile(r'\n  (\(export "([^"]*)" \((\w+) [^)]*\)\))')
DUMPED_EXPORT = re.compile(r"^ - \w+\[(\d+)\]", re.MULTILINE)
DUMPED_SECTION = re.compile(
    r'^ *(\w+) start=(\w+) end=\w+ \(size=(\w+)\) (?:count: (\d+)|start: \d+|"(.*?)")$',
    re.MULTILINE | re.DOTALL,
)


class Section(TypedDict):
    name: str
    payload_start: int
    size: int
    count: NotRequired[int]
    custom_name: NotRequired[str]


class Import(TypedDict):
    module: str
    name: str
    kind: str


class Export(TypedDict):
    name: str
    kind: str
    index: int
    form: str


class Module(TypedDict):
    valid: bool
    section_count: int | None
    import_count: int | None
    export_count: int | None
    wat_sha256: str | None
    wat_bytes: int | None
    executed: Literal[False]
    fetched: Literal[False]
    sections: NotRequired[list[Section]]
    imports: NotRequired[list[Import]]
    exports: NotRequired[list[Export]]
    wat: NotRequired[str]


INVALID = Module(
    valid=False,
    section_count=None,
    import_count=None,
    export_count=None,
    wat_sha256=None,
    wat_bytes=None,
    executed=False,
    fetched=False,
)


class Inspect(Arguments):
    path: str = Field(description="A local .wasm file.")
    detail: Literal["complete", "summary"] = Field(
        default="complete",
        description=(
            "complete includes the whole WAT, often megabytes. summary gives validity, counts "
            "and the WAT's digest, without the sections, imports, exports and WAT."
        ),
    )


def _inspect(arguments: Inspect, store: Store) -> Evidence[Module] | Summary:
    binary = read_artifact(arguments.path)
    version = run("wasm2wat", "--version", package="WABT").strip()
    try:
        _wabt(binary, "wasm-validate")
    except Refusal as refusal:
        result = INVALID
        limitations = [*LIMITATIONS, f"Nothing was read, as validation failed: {refusal.reason}."]
    else:
        result, limitations = _read(binary), LIMITATIONS
    evidence = store.retain(
        operation=OPERATION,
        artifact=binary,
        parameters={},
        provider=Provider(name="wabt", version=version),
        result=result,
        limitations=limitations,
    )
    return summary(evidence) if arguments.detail == "summary" else evidence


def _wabt(binary: bytes, program: str, *flags: str) -> str:
    # Standard input keeps the artifact's path out of all that WABT prints.
    return run(program, *flags, "-", package="WABT", stdin=binary)


def _read(binary: bytes) -> Module:
    wat = _wabt(binary, "wasm2wat")
    encoded = wat.encode()
    sections = _sections(binary)
    exports = _exports(binary, wat)
    imports = [
        Import(module=_unescape(module), name=_unescape(name), kind=kind)
        for module, name, kind in WAT_IMPORT.findall(wat)
    ]
    return Module(
        valid=True,
        section_count=len(sections),
        import_count=len(imports),
        export_count=len(exports),
        wat_sha256=sha256(encoded).hexdigest(),
        wat_bytes=len(encoded),
        executed=False,
        fetched=False,
        sections=sections,
        imports=imports,
        exports=exports,
        wat=wat,
    )


def _sections(binary: bytes) -> list[Section]:
    sections = []
    dump = _wabt(binary, "wasm-objdump", "--headers")
    for name, start, size, count, custom_name in DUMPED_SECTION.findall(dump):
        section = Section(name=name, payload_start=int(start, 16), size=int(size, 16))
        if count:
            section["count"] = int(count)
        if name == "Custom":
            section["custom_name"] = custom_name
        sections.append(section)
    return sections


def _exports(binary: bytes, wat: str) -> list[Export]:
    forms = WAT_EXPORT.findall(wat)
    if not forms:
        return []  # wasm-objdump fails when asked for a section that is absent.
    # The WAT gives no index for what has a debug name.
    indices = DUMPED_EXPORT.findall(_wabt(binary, "wasm-objdump", "--details", "--section=Export"))
    if len(indices) != len(forms):
        raise ToolError("provider_failed", "wasm-objdump and wasm2wat list different exports.")
    return [
        Export(name=_unescape(name), kind=kind, index=int(index), form=form)
        for (form, name, kind), index in zip(forms, indices, strict=True)
    ]


def _unescape(text: str) -> str:
    return re.sub(r"(?:\\\w\w)+", lambda m: bytes.fromhex(m[0].replace("\\", "")).decode(), text)


TOOLS = [
    Tool(
        name=OPERATION,
        description=(
            "Validate a WebAssembly module with WABT and read its sections, imports, exports and "
            "text format (WAT). Nothing is executed or fetched. With either detail, the complete "
            "Evidence is retained under the same evidence_id for inspect_analysis_view. A reply "
            "past 10 MiB is an error that carries that id."
        ),
        arguments=Inspect,
        reply=Evidence[Module] | Summary,
        run=_inspect,
    )
]
