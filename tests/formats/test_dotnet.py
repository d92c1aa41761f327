"""The .NET oracle, the server's .NET tools, and their study."""

import json
import random
import struct
from contextlib import suppress
from uuid import UUID

import pytest
from helpers import Workspace, assay, bundled, forged, read_capped, regrade
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.base.errors import AssayError
from assay.prepare import oracles
from assay_server.errors import ToolError
from assay_server.evidence import Store
from assay_server.families.dotnet import TOOLS

INSPECT, BOUNDARIES = TOOLS
LIBDL = [("dlopen", 514), ("dlsym", 514), ("dlclose", 512), ("dlerror", 512)]
IMPORTS = {
    "libdl.so": LIBDL,
    "libdl.so.2": LIBDL,
    "/usr/lib/libSystem.dylib": LIBDL,
    "kernel32.dll": [("LoadLibrary", 320), ("GetProcAddress", 320), ("FreeLibrary", 256)],
    "Psapi.dll": [("EnumProcessModules", 320)],
}


def rows(imports):
    return [
        {"module": module, "import_name": name, "mapping_flags": flags}
        for module, names in imports.items()
        for name, flags in names
    ]


# From monodis 6.8, and from dnfile for the headers and row counts.
EXPECTED = {
    "Python.Runtime": {
        "assembly_name": "Python.Runtime",
        "assembly_version": "3.2.1.0",
        "module_name": "Python.Runtime.dll",
        "mvid": "84eb49f5-444d-4ddf-a3d2-dcccb7e2a3e4",
        "container": "PE32",
        "il_only": True,
        "pe_magic": "0x10b",
        "machine": "0x14c",
        "clr_flags": 9,
        "metadata_version": "v4.0.30319",
        "typedef_rows": 320,
        "methoddef_rows": 3920,
        "module_refs": list(IMPORTS),
        "pinvoke_imports": rows(IMPORTS),
        "pinvoke_managed_method_names": [row["import_name"] for row in rows(IMPORTS)],
    },
    "ClrLoader": {
        "assembly_name": "ClrLoader",
        "assembly_version": "1.0.0.0",
        "module_name": "ClrLoader.dll",
        "mvid": "348d3d8c-9fb0-467d-9404-8fd6e4addae8",
        "container": "PE32+",
        "il_only": False,
        "pe_magic": "0x20b",
        "machine": "0x8664",
        "clr_flags": 0,
        "metadata_version": "v4.0.30319",
        "typedef_rows": 6,
        "methoddef_rows": 23,
        "module_refs": [],
        "pinvoke_imports": [],
        "pinvoke_managed_method_names": [],
    },
}
MVID = UUID(int=0x0123456789ABCDEF << 40)


def assembly(name="A", imports=IMPORTS, mvid=MVID, plus=False, wide=0, methods=1, stream=b"#~"):
    """A PE file with one section. Every import forwards the last method."""
    heap = bytearray(1)

    def index(value, is_wide):
        return value.to_bytes(4 if is_wide else 2, "little")

    def string(text):
        heap.extend(text.encode() + b"\0")
        return index(len(heap) - len(text.encode()) - 1, wide & 1)

    blob, member = index(0, wide & 4), index(2 * methods + 1, methods >= 2**15)
    tables = {
        0x00: [bytes(2) + string("m.dll") + index(1, wide & 2) + 2 * index(0, wide & 2)],
        0x06: [bytes(8) + string("Managed") + blob + b"\1\0"] * methods,
        0x0C: [index(0, methods >= 2**11) + index(0, methods >= 2**13) + blob],
        0x1A: [string(module) for module in imports],
        0x1C: [
            index(flags, False) + member + string(function) + index(scope, False)
            for scope, names in enumerate(imports.values(), 1)
            for function, flags in names
        ],
    }
    if name:
        tables[0x20] = [struct.pack("<I4HI", 0, 1, 2, 3, 4, 0) + blob + string(name) + string("")]
    data = struct.pack("<IBBBBQQ", 0, 2, 0, wide, 1, sum(1 << number for number in tables), 0)
    data += b"".join(struct.pack("<I", len(table)) for table in tables.values())
    data += bytes(4 if wide & 0x40 else 0) + b"".join(b"".join(table) for table in tables.values())
    root, body = b"BSJB" + struct.pack("<HHII4sHH", 1, 1, 0, 4, b"v4", 0, 3), b""
    for title, part in ((stream, data), (b"#Strings", heap), (b"#GUID", mvid.bytes_le)):
        root += struct.pack("<II", 80 + len(body), len(part)) + title + bytes(4 - len(title) % 4)
        body += part
    metadata = root.ljust(80, b"\0") + body
    section = struct.pack("<IHHIII52x", 72, 2, 5, 0x2048, len(metadata), 1) + metadata
    optional = struct.pack("<H", 0x20B if plus else 0x10B).ljust(108 if plus else 92, b"\0")
    optional += struct.pack("<I112xII8x", 16, 0x2000, 72)
    headers = struct.pack("<2s58xI4sHH12xH2x", b"MZ", 64, b"PE", 0x14C, 1, len(optional)) + optional
    headers += struct.pack("<8s4I16x", b".text", len(section), 0x2000, len(section), 512)
    return headers.ljust(512, b"\0") + section


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("dotnet") / "a.dll"

    def read(data):
        path.write_bytes(data)
        return oracles.read("dotnet", path, {})

    return read


@pytest.mark.parametrize("name", EXPECTED)
def test_real_assemblies(artifact, name):
    assert json.loads(assay("oracle", "dotnet", artifact(name)).stdout)["facts"] == EXPECTED[name]


NAMES = st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=12)


@settings(max_examples=60)
@given(
    name=st.none() | NAMES,
    imports=st.dictionaries(
        NAMES, st.lists(st.tuples(NAMES, st.integers(0, 0xFFFF)), max_size=3), max_size=3
    ),
    mvid=st.uuids(),
    plus=st.booleans(),
    wide=st.sampled_from([*range(8), 0x41]),
    methods=st.sampled_from([1, *(2**bits - less for bits in (11, 13, 15) for less in (0, 1))]),
    stream=st.sampled_from([b"#~", b"#-"]),
)
def test_random_assemblies_read_back(read, name, imports, mvid, plus, wide, methods, stream):
    facts = read(assembly(name, imports, mvid, plus, wide, methods, stream))
    assert (facts["assembly_name"], facts["assembly_version"]) == (name, name and "1.2.3.4")
    assert (facts["mvid"], facts["container"]) == (str(mvid), "PE32+" if plus else "PE32")
    assert (facts["module_refs"], facts["pinvoke_imports"]) == (list(imports), rows(imports))
    assert set(facts["pinvoke_managed_method_names"]) <= {"Managed"}


@pytest.mark.parametrize(
    ("at", "value", "cause"),
    [
        (0, b"EL", "not a PE file"),
        (70, b"\xff\xff", "the section table of"),
        (296, bytes(4), "not a .NET assembly"),
        (296, b"\xff" * 4, "in no section"),
        (524, b"\xff" * 4, "the CLI metadata of 4,294,967,295 bytes"),
        (692, b"\xff" * 4, "the MethodDef table of"),
    ],
)
def test_forged_fields_are_refused(read, at, value, cause):
    data = bytearray(assembly())
    data[at : at + len(value)] = value
    with pytest.raises(AssayError, match=rf"^a\.dll: byte \d+: .*{cause}"):
        read(data)


def test_no_forged_field_passes_a_memory_cap(tmp_path):
    (tmp_path / "whole").write_bytes(whole := assembly())
    for at in range(len(whole) - 3):
        (tmp_path / str(at)).write_bytes(forged(whole, at))
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**30)
    found = read_capped("dotnet", tmp_path)
    assert found["whole"]["pinvoke_imports"] == rows(IMPORTS)
    assert "the MethodDef table of" in found["692"]
    assert "passes the limit of 256 MiB" in found["huge"]


def test_many_imports_of_one_long_name_are_refused(read):
    with pytest.raises(AssayError, match="passes the limit"):
        read(assembly(imports={"x" * 60_000: [("f", 0)] * 3000}, wide=1))


def test_damage_gives_facts_or_a_refusal(read, artifact):
    chance = random.Random(1)
    for whole in (assembly(), artifact("ClrLoader").read_bytes()):
        for size in chance.sample(range(len(whole)), 100):
            with pytest.raises(AssayError):
                read(whole[:size])
        for _ in range(200):
            data = bytearray(whole)
            for at in chance.sample(range(len(data)), len(data) // 400):
                data[at] = chance.choice([0, 0xFF, chance.randrange(256)])
            with suppress(AssayError):
                read(data)


def test_the_server_refuses_other_files(artifact, tmp_path):
    store, real, other = Store(), artifact("ClrLoader"), tmp_path / "other.dll"
    evidence_id = INSPECT.call({"path": str(real)}, store)["evidence_id"]
    for data in (b"", b"text", real.read_bytes()[:2000]):
        other.write_bytes(data)
        with pytest.raises(ToolError, match=r"no whole \.NET assembly"):
            INSPECT.call({"path": str(other)}, store)
    with pytest.raises(ToolError, match="of other bytes"):
        BOUNDARIES.call({"path": str(other), "evidence_id": evidence_id}, store)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("dotnet") / "w")
    return bundled(workspace, "studies/dotnet.yaml", case="python-runtime")["summary"]


@pytest.mark.slow
def test_both_arms_are_correct(study):
    assert [trial.correct for trial in study[2].trials] == [True, True]


def claim(**claims):
    return lambda answer, replies: answer.update(claims)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "failed"),
    [
        (claim(module_ref_count=5, pinvoke_import_count=16), set()),
        (claim(pinvoke_import_count=15), {"facts"}),
        (claim(module_ref_count="5"), {"facts"}),
        (claim(machine="0x14c"), {"facts"}),
        (lambda answer, _: answer.pop("container"), {"facts"}),
        (claim(mvid=str(MVID)), {"facts", "citations"}),
        (claim(il_only=1), {"facts", "citations"}),
        (lambda answer, _: answer["pinvoke_imports"].reverse(), {"facts", "citations"}),
        (lambda answer, _: answer["citations"].append("ev_unknown"), {"citations"}),
        (lambda answer, _: answer["citations"].pop(), {"citations"}),
        (lambda _, replies: replies[1].data["limitations"].pop(), {"citations"}),
        (claim(limitations=[]), {"limitations"}),
    ],
)
def test_injected_answers(study, change, failed):
    cohort, facts, grades = study
    results = regrade(cohort, facts, grades.trials[1], change)
    assert results == {name: "failed" if name in failed else "passed" for name in results}
