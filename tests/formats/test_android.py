"""The APK oracle, the server's Android tools, and their study."""

import json
import random
import shutil
import struct
import sys
import zlib
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from helpers import Workspace, bundled, forged, invoke, read_capped, regrade
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.base.errors import AssayError
from assay.prepare import oracles
from assay_server.errors import ToolError
from assay_server.evidence import Store
from assay_server.families.android import TOOLS

PACKAGE, CLASSES, METHODS = TOOLS
MANIFEST = "AndroidManifest.xml"

# From aapt 10 and dexdump 11.
UIAUTOMATOR = {
    "package": "com.github.uiautomator",
    "version_name": "2.4.0",
    "version_code": 2004001,
    "min_sdk": 19,
    "target_sdk": 32,
    "launchable_activity": "com.github.uiautomator.MainActivity",
    "dex_files": 1,
    "class_count": 1714,
}
APPIUM = {
    "package": "io.appium.settings",
    "version_name": "8.0.10",
    "version_code": 192,
    "min_sdk": 26,
    "target_sdk": 35,
    "launchable_activity": "io.appium.settings.Settings",
    "dex_files": 9,
    "class_count": 5846,
}
MAIN, SETTINGS = "Lcom/github/uiautomator/MainActivity", "Lio/appium/settings/Settings"
LAMBDA = "$$ExternalSyntheticLambda"


def match(name, dex, *access):
    methods = [{"descriptor": "(Landroid/os/Bundle;)V", "access": flags} for flags in access]
    return {"descriptor": f"{name};", "dex": dex, "on_create": methods}


MAIN_MATCHES = [
    *(match(f"{MAIN}{LAMBDA}{number}", "classes.dex") for number in range(4)),
    match(MAIN, "classes.dex", "PROTECTED"),
]
SETTINGS_MATCHES = [
    match(f"{SETTINGS}{LAMBDA}0", "classes5.dex"),
    match(SETTINGS, "classes5.dex", "PUBLIC"),
    match(f"{SETTINGS}Receivers", "classes5.dex"),
]


@pytest.mark.parametrize(
    ("name", "text", "identity", "matches"),
    [
        ("openatx-uiautomator", "MainActivity", UIAUTOMATOR, MAIN_MATCHES),
        ("openatx-uiautomator", "mainactivity", UIAUTOMATOR, []),
        ("appium-settings", "MainActivity", APPIUM, []),
        ("appium-settings", "appium/settings/Settings", APPIUM, SETTINGS_MATCHES),
    ],
)
def test_real_packages(artifact, name, text, identity, matches):
    done = invoke("oracle", "apk", artifact(name), f"class_contains={text}")
    expected = identity | {"match_count": len(matches), "matches": matches}
    assert json.loads(done.stdout)["facts"].items() >= expected.items()


def chunk(kind, header, body=b""):
    return struct.pack("<HHI", kind, 8 + len(header), 8 + len(header + body)) + header + body


def pool(strings, utf8):
    def length(value):
        return bytes([value] if value < 128 else [0x80 | value >> 8, value & 0xFF])

    offsets = data = b""
    for text in strings:
        offsets += struct.pack("<I", len(data))
        wide = text.encode("utf-16-le")
        if utf8:
            data += length(len(wide) // 2) + length(len(text.encode())) + text.encode() + b"\0"
        else:
            data += struct.pack("<H", len(wide) // 2) + wide + b"\0\0"
    header = struct.pack("<5I", len(strings), 0, 0x100 * utf8, 28 + len(offsets), 0)
    return chunk(1, header, offsets + data + bytes(-len(data) % 4))


def manifest(package="a.b", code=1, name="1.0", utf8=False):
    """Attribute names are blank, as a shrinker leaves them. A number for `name` is a reference."""
    strings = ["", "", "manifest", "package", package, str(name)]
    values = [(3, 3, 4), (0, 0x10, code), (1, 3, 5) if isinstance(name, str) else (1, 1, name)]
    start = struct.pack("<iI6H", -1, 2, 20, 20, len(values), 0, 0, 0) + b"".join(
        struct.pack("<iIiHxBI", -1, key, -1, 8, kind, data) for key, kind, data in values
    )
    ids = chunk(0x180, b"", struct.pack("<II", 0x0101021B, 0x0101021C))
    element = chunk(0x102, bytes(8), start) + chunk(0x103, bytes(8), struct.pack("<iI", -1, 2))
    return chunk(3, b"", pool(strings, utf8) + ids + element)


def resources(flags=0, compact=False):
    """Entry 0 is absent, 1 refers to 2, 2 is a string, and 3 refers to itself."""

    def entries(language, string):
        values = [(1, 0x7F010002), (3, string), (1, 0x7F010003)]
        step = 8 if compact else 16
        body = b"".join(
            struct.pack("<HBBI", 0, 8, *value)
            if compact
            else struct.pack("<HHIHxBI", 8, 0, 0, 8, *value)
            for value in values
        )
        index = [
            struct.pack("<4i", -1, 0, step, 2 * step),
            struct.pack("<6H", 1, 0, 2, step // 4, 3, step // 2),
            struct.pack("<4h", -1, 0, step // 4, step // 2),
        ][flags]
        count = 3 if flags == 1 else 4
        header = struct.pack("<BB2xIII4x20s", 1, flags, count, 48 + len(index), 28, language)
        return chunk(0x201, header, index + body)

    package = chunk(0x200, struct.pack("<I276x", 0x7F), entries(b"", 0) + entries(b"fr", 1))
    return chunk(2, struct.pack("<I", 1), pool(["default", "French"], True) + package)


def leb128(*numbers):
    data = bytearray()
    for number in numbers:
        while number >= 0x80:
            data.append(number & 0x7F | 0x80)
            number >>= 7
        data.append(number)
    return data


def sealed(data):
    """With its size and checksum made right, so that damage reaches the rest of the reader."""
    data = bytearray(data)
    data[32:36] = struct.pack("<I", len(data))
    data[8:12] = struct.pack("<I", zlib.adler32(data[12:]))
    return data


def dex(classes):
    """`classes` maps descriptors to methods: a name, parameter types and access flags."""
    data, strings, prototypes, methods, definitions = bytearray(112), [], [], [], []

    def put(part):
        data.extend(part)
        return len(data) - len(part)

    def string(text):  # Each string is also the type of the same index.
        units = struct.iter_unpack("<H", text.encode("utf-16-le"))
        encoded = [chr(unit).encode(errors="surrogatepass") for (unit,) in units]
        strings.append(struct.pack("<I", put(leb128(len(encoded)) + b"".join(encoded) + b"\0")))
        return len(strings) - 1

    for descriptor, declared in classes.items():
        direct = len(declared) // 2
        members = leb128(1, 0, direct, len(declared) - direct, 0, 8)
        for position, (name, types, flags) in enumerate(declared):
            members += leb128(len(methods) if position in (0, direct) else 1, flags, 0)
            listed = struct.pack(f"<I{len(types)}H", len(types), *map(string, types))
            prototypes.append(struct.pack("<4xII", string("V"), put(listed) if types else 0))
            methods.append(struct.pack("<2xHI", len(methods), string(name)))
        at = put(members) if declared else 0
        definitions.append(struct.pack("<I20xI4x", string(descriptor), at))
    types = [struct.pack("<I", index) for index in range(len(strings))]
    for number, table in enumerate([strings, types, prototypes, [], methods, definitions]):
        struct.pack_into("<II", data, 56 + 8 * number, len(table), put(b"".join(table)))
    struct.pack_into("<8s32xI", data, 0, b"dex\n035", 0x12345678)
    return sealed(data)


SMALL = {"La/B;": [("onCreate", ["I"], 1), ("run", [], 1), ("onCreate", [], 4)], "La/C;": []}


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    path = tmp_path_factory.mktemp("android") / "a.apk"

    def write(members):
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, data in ({MANIFEST: manifest()} | members).items():
                if data is not None:
                    archive.writestr(name, data)
        return path

    return write


@pytest.fixture(scope="module")
def read(write):
    return lambda members, text="": oracles.read("apk", write(members), {"class_contains": text})


ACCESS = {0: "", 9: "PUBLIC STATIC", 0x20014: "PROTECTED FINAL DECLARED_SYNCHRONIZED"}
METHOD = st.tuples(
    st.sampled_from(["onCreate", "onCreateView", "oncreate"]),
    st.lists(st.sampled_from(["I", "[J", "Landroid/os/Bundle;"]), max_size=3),
    st.sampled_from(list(ACCESS)),
)
DESCRIPTOR = st.text("aA$/é😀", max_size=4).map("L{};".format)


@settings(max_examples=60)
@given(
    files=st.lists(
        st.dictionaries(DESCRIPTOR, st.lists(METHOD, max_size=4), max_size=2), max_size=11
    ),
    text=st.sampled_from(["", "a", "A", "$", "😀"]),
    code=st.integers(0, 2**31 - 1),
    name=st.text(max_size=8) | st.just("é" * 200),
    utf8=st.booleans(),
)
def test_random_packages_read_back(read, files, text, code, name, utf8):
    named = {f"classes{at if at > 1 else ''}.dex": file for at, file in enumerate(files, 1)}
    members = {file: dex(classes) for file, classes in reversed(named.items())}
    ignored = {"classes99.dex": dex(SMALL), "assets/classes.dex": dex(SMALL)}
    facts = read(members | ignored | {MANIFEST: manifest("a.b", code, name, utf8)}, text)
    matches = [
        {
            "descriptor": descriptor,
            "dex": file,
            "on_create": [
                {"descriptor": f"({''.join(types)})V", "access": ACCESS[flags]}
                for method, types, flags in methods
                if method == "onCreate"
            ],
        }
        for file, classes in named.items()
        for descriptor, methods in classes.items()
        if text in descriptor
    ]
    assert facts["matches"] == sorted(matches, key=lambda match: match["descriptor"])
    assert (facts["package"], facts["version_code"], facts["version_name"]) == ("a.b", code, name)
    assert (facts["dex_files"], facts["class_count"]) == (len(files), sum(map(len, files)))


def test_overloads_are_numbered_within_their_class(read):
    entries = read({"classes.dex": dex(SMALL | {"La/D;": SMALL["La/B;"][:1]})})["on_create_entries"]
    assert [tuple(entry.values()) for entry in entries] == [
        ("La/B;", 0, "(I)V", "PUBLIC"),
        ("La/B;", 1, "()V", "PROTECTED"),
        ("La/D;", 0, "(I)V", "PUBLIC"),
    ]


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("flags", [0, 1, 2], ids=["dense", "sparse", "short"])
def test_a_version_name_can_be_a_resource(read, flags, compact):
    def version(entry):
        table = resources(flags, compact)
        return read({MANIFEST: manifest(name=0x7F010000 + entry), "resources.arsc": table})

    assert [version(entry)["version_name"] for entry in (0, 1, 9)] == [None, "default", None]
    with pytest.raises(AssayError, match="refer to each other"):
        version(3)


def test_no_forged_field_passes_a_memory_cap(write, tmp_path):
    whole = {
        MANIFEST: manifest(name=0x7F010001),
        "resources.arsc": resources(),
        "classes.dex": dex(SMALL),
    }
    shutil.copy(write(whole), tmp_path / "whole")
    for name, data in whole.items():
        for at in range(len(data) - 3):
            member = sealed(forged(data, at)) if name == "classes.dex" else forged(data, at)
            shutil.copy(write(whole | {name: member}), tmp_path / f"{name}-{at}")
    found = read_capped("apk", tmp_path, class_contains="")
    assert found["whole"]["class_count"] == 2
    assert "the class table of 68,719,476,704 bytes" in found["classes.dex-96"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        (MANIFEST, lambda: None, "needs one AndroidManifest.xml"),
        (MANIFEST, lambda: b"<manifest/>", "not binary XML"),
        (MANIFEST, lambda: forged(manifest(), 4), "a chunk of 2,147,483,647 bytes"),
        (MANIFEST, lambda: forged(manifest(), 16), "the string pool's index"),
        (MANIFEST, lambda: bytes(9 * 2**20), "past the limit"),
        ("classes.dex", lambda: forged(dex(SMALL), 112), "checksum"),
        ("classes.dex", lambda: sealed(forged(dex(SMALL), 96)), "the class table"),
    ],
)
def test_bad_members_are_refused(read, name, data, cause):
    with pytest.raises(AssayError, match=rf"^a\.apk: .*{cause}"):
        read({name: data()})


def test_many_overloads_in_one_long_name_are_refused(read):
    with pytest.raises(AssayError, match="the matches pass the limit"):
        read({"classes.dex": dex({"L" * 60_000: [("onCreate", [], 1)] * 2000})})


def test_damage_gives_facts_or_a_refusal(read, artifact):
    chance = random.Random(1)
    with ZipFile(artifact("openatx-uiautomator")) as real:
        samples = [(MANIFEST, real.read(MANIFEST), bytes)]
    members = {MANIFEST: manifest(name=0x7F010001), "resources.arsc": resources()}
    samples += [(name, data, bytes) for name, data in members.items()]
    for name, whole, repair in [*samples, ("classes.dex", dex(SMALL), sealed)]:
        for size in chance.sample(range(len(whole)), 30):
            with pytest.raises(AssayError):
                read(members | {name: repair(whole[:size])})
        for _ in range(200):
            data = bytearray(whole)
            for at in chance.sample(range(len(data)), 3):
                data[at] = chance.choice([0, 0xFF, chance.randrange(256)])
            with suppress(AssayError):
                read(members | {name: repair(data)})


@pytest.mark.parametrize(
    ("tool", "members", "cause"),
    [
        (PACKAGE, {MANIFEST: b"<manifest/>"}, "no whole APK"),
        (CLASSES, {MANIFEST: None}, "no whole APK"),
        (CLASSES, {"classes.dex": b"dex\n035\0"}, "no whole APK"),
    ],
)
def test_the_server_refuses_other_files_quietly(write, capfd, tool, members, cause):
    with pytest.raises(ToolError, match=cause):
        tool.call({"path": str(write(members))}, Store())
    assert capfd.readouterr() == ("", "")


def test_the_server_refuses_a_bomb_and_an_unknown_class(write):
    with pytest.raises(ToolError, match="passes 64 MiB"):
        CLASSES.call({"path": str(write({"classes.dex": bytes(65 * 2**20)}))}, Store())
    with pytest.raises(ToolError, match="defines no 'La/B;'"):
        METHODS.call({"path": str(write({})), "classes": ["La/B;"]}, Store())


def test_the_server_names_its_missing_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "androguard", None)
    with pytest.raises(ToolError, match=r"assay-server\[android\]"):
        PACKAGE.call({"path": str(write({}))}, Store())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("android") / "w")
    return bundled(workspace, "studies/android.yaml", case="uiautomator")["focused"]


@pytest.mark.slow
def test_both_arms_are_correct(study):
    assert [trial.correct for trial in study[2].trials] == [True, True]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "failed"),
    [
        (lambda answer, _: None, set()),
        (lambda answer, _: answer["matches"].pop(0), {"facts", "citations"}),
        (lambda answer, _: answer["matches"].reverse(), {"facts", "citations"}),
        (lambda answer, _: answer["on_create"][0].update(overload_index=1), {"facts", "citations"}),
        (lambda answer, _: answer["on_create"][0].update(descriptor="()V"), {"facts", "citations"}),
        (lambda answer, _: answer.update(version_code=19), {"facts", "citations"}),
        (lambda answer, _: answer["citations"].append("ev_unknown"), {"citations"}),
        (lambda answer, _: answer["citations"].pop(1), {"citations"}),
        (lambda answer, _: answer["citations"].pop(2), {"citations"}),
        (lambda _, replies: replies[0].data["result"].update(min_sdk=1), {"citations"}),
        (lambda answer, _: answer.update(limitations=[]), {"limitations"}),
    ],
)
def test_injected_answers(study, change, failed):
    cohort, facts, grades = study
    results = regrade(cohort, facts, grades.trials[1], change)
    assert results == {name: "failed" if name in failed else "passed" for name in results}
