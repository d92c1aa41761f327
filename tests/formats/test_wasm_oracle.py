"""The WebAssembly oracle, against WABT and against figures that WABT gave for real modules."""

import re
import subprocess

import pytest
from helpers import read_capped
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.base.errors import AssayError
from assay.prepare.oracles.formats import wasm

HEADER = b"\0asm\1\0\0\0"
quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def leb(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + leb(value >> 7)


def sized(content):
    content = content.encode() if isinstance(content, str) else content
    return leb(len(content)) + content


def section(section_id, entries):
    return bytes([section_id]) + sized(leb(len(entries)) + b"".join(entries))


def custom(name, content=b""):
    return b"\0" + sized(sized(name) + content)


def name_map(subsection_id, names):
    return section(subsection_id, [leb(index) + sized(name) for index, name in enumerate(names)])


def imports(*types):
    return section(
        2, [sized("env") + sized(f"é{n}") + bytes.fromhex(t) for n, t in enumerate(types)]
    )


def exports(*entries):
    return section(7, [sized(name) + bytes([kind]) + leb(index) for name, kind, index in entries])


TYPES = section(1, [b"\x60\0\0"])
EVERY_KIND = (
    HEADER
    + custom("first")
    + TYPES
    + imports(
        "00 8000",  # A function, with a padded type index.
        "01 6300 01 01 02",  # A table of (ref null 0).
        "02 05 01 8080808010",  # A 64-bit memory whose maximum needs 33 bits.
        "02 03 01 02",  # A shared memory.
        "02 08 01 00",  # A memory with one-byte pages.
        "03 6400 00",  # A global of (ref 0).
        "04 00 00",  # A tag.
    )
    + section(13, [b"\0\0"])
    + exports(("f", 0, 0), ("t", 1, 0), ("m", 2, 0), ("m1", 2, 1), ("g", 3, 0), ('é"\\', 4, 1))
    + custom("name", b"".join(name_map(n, ["same"]) for n in (1, 5, 6, 7)) + name_map(11, "ab"))
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("wasm") / "module.wasm"


def facts_of(path, binary):
    path.write_bytes(binary)
    return wasm.read(path, wasm.Parameters())


def printed_forms(wabt, path, *flags):
    wat = subprocess.check_output([wabt / "wasm2wat", *flags, path], text=True)
    return re.findall(r'\n  (\(export "[^"]*" \([^)]*\)\))', wat)


@pytest.mark.parametrize(
    ("name", "counts", "imports_by_kind", "third_export", "last_section"),
    [
        (
            "tree-sitter",
            (12, 18, 156),
            {"func": 12, "global": 4, "memory": 1, "table": 1},
            ("malloc", 269),
            {
                "name": "Custom",
                "payload_start": 206179,
                "size": 39,
                "custom_name": "sourceMappingURL",
            },
        ),
        (
            "tree-sitter-css",
            (8, 7, 3),
            {"func": 2, "global": 3, "memory": 1, "table": 1},
            ("tree_sitter_css", 9),
            {"name": "Data", "payload_start": 78264, "size": 50404, "count": 1},
        ),
        (
            "sqlite3",
            (11, 36, 262),
            {"func": 35, "memory": 1},
            ("sqlite3_status", 40),
            {"name": "Data", "payload_start": 772100, "size": 96807, "count": 431},
        ),
    ],
)
def test_real_modules(artifact, wabt, name, counts, imports_by_kind, third_export, last_section):
    facts = wasm.read(artifact(name), wasm.Parameters())
    assert (facts["section_count"], facts["import_count"], facts["export_count"]) == counts
    assert facts["imports_by_kind"] == imports_by_kind
    assert facts["exports"][2] == {
        "name": third_export[0],
        "kind": "func",
        "index": third_export[1],
    }
    assert facts["sections"][-1] == last_section
    assert facts["export_forms"] == printed_forms(wabt, artifact(name))


def test_empty_module(path):
    facts = facts_of(path, HEADER)
    assert (facts["section_count"], facts["import_count"], facts["export_count"]) == (0, 0, 0)


def test_every_kind_of_import_and_export(path, wabt):
    facts = facts_of(path, EVERY_KIND)
    assert facts["imports_by_kind"] == {"func": 1, "global": 1, "memory": 3, "table": 1, "tag": 1}
    names = [entry["name"] for entry in facts["sections"]]
    assert names == ["Custom", "Type", "Import", "Tag", "Export", "Custom"]
    assert facts["export_forms"] == printed_forms(wabt, path, "--enable-all")


@settings(quick, max_examples=100)
@given(
    st.dictionaries(
        st.text(), st.text() | st.sampled_from(["a", "a.1", "a.2", "a b", "a_b"]), min_size=1
    )
)
def test_names_are_spelt_as_wasm2wat_prints_them(path, wabt, debug_names):
    facts = facts_of(
        path,
        HEADER
        + TYPES
        + imports(*["0000"] * len(debug_names))
        + exports(*[(name, 0, index) for index, name in enumerate(debug_names)])
        + custom("name", name_map(1, debug_names.values())),
    )
    assert [export["name"] for export in facts["exports"]] == list(debug_names)
    assert facts["export_forms"] == printed_forms(wabt, path)


@pytest.mark.parametrize(
    ("binary", "message"),
    [
        (b"", "byte 0: not a WebAssembly binary"),
        (b"\0asm\x0d\0\1\0", "byte 4: not a core module"),
        (HEADER + b"\x0e\0", "byte 8: unknown section id 0x0e"),
        (HEADER + b"\1\x7f", "byte 9: a length of 127, with only 0 bytes left"),
        (HEADER + b"\1" + b"\x80" * 9, "byte 9: an integer does not fit in 32 bits"),
        (HEADER + b"\7" + sized(leb(2**32 - 1)), "byte 10: a length of 4294967295"),
        (HEADER + b"\7\2\0\0", "byte 11: 1 bytes follow the last entry"),
        (HEADER + TYPES + TYPES, "byte 14: Type section is repeated or misplaced"),
        (HEADER + TYPES + section(3, [b"\0"]), "byte 18: 1 functions are declared and 0 defined"),
        (HEADER + custom(b"\xff"), "byte 10: a name is not UTF-8"),
        (HEADER + exports(("f", 0, 0)), "byte 11: an export of func 0, which does not exist"),
        (HEADER + imports("0000") + exports(*[("f", 0, 0)] * 2), "byte 28: two exports have"),
        (HEADER + custom("") * 100_001, "byte 300008: more than 100000 sections"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_place_and_cause(path, binary, message):
    with pytest.raises(AssayError, match=re.escape(f"{path}: {message}")):
        facts_of(path, binary)


def test_size_limit_covers_the_file_and_what_it_expands_to(path, monkeypatch):
    monkeypatch.setattr(wasm, "MAX_BYTES", 2**20)
    with pytest.raises(AssayError, match="the file passes the limit of 1 MiB"):
        facts_of(path, HEADER + custom("padding", bytes(2**20)))
    aliases = exports(*[(str(n), 0, 0) for n in range(200)])
    with pytest.raises(AssayError, match="the export forms pass the limit of 1 MiB"):
        facts_of(
            path, HEADER + imports("0000") + aliases + custom("name", name_map(1, ["x" * 9999]))
        )


def test_a_small_module_needs_little_memory(tmp_path):
    (tmp_path / "a.wasm").write_bytes(HEADER + custom("note", b""))
    assert read_capped("wasm", tmp_path)["a.wasm"]["section_count"] == 1


def test_missing_file(tmp_path):
    with pytest.raises(AssayError, match=r"absent\.wasm: cannot be read"):
        wasm.read(tmp_path / "absent.wasm", wasm.Parameters())


def test_a_cut_inside_any_section_is_refused(path):
    sections = facts_of(path, EVERY_KIND)["sections"]
    ends = {len(HEADER)} | {entry["payload_start"] + entry["size"] for entry in sections}
    for length in set(range(len(EVERY_KIND))) - ends:
        with pytest.raises(AssayError, match=r": byte \d+: "):
            facts_of(path, EVERY_KIND[:length])


@quick
@given(
    st.integers(0, len(EVERY_KIND)),
    st.binary(max_size=6) | st.integers(0, 2**64).map(leb),
    st.integers(0, 6),
)
def test_forged_bytes_raise_no_other_exception(path, offset, forged, replaced):
    try:
        facts_of(path, EVERY_KIND[:offset] + forged + EVERY_KIND[offset + replaced :])
    except AssayError as error:
        assert re.match(rf"{re.escape(str(path))}: byte \d+: ", str(error))
