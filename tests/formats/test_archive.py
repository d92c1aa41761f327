"""The oracles' ZIP reader, on archives that are whole, forged and cut."""

import contextlib
import io
import struct
import zipfile

import pytest
from helpers import run_capped
from hypothesis import given, settings
from hypothesis import strategies as st
from zips import CRC, END, END64, FLAGS, METHOD, OFFSET, RECORD, SIZE, forge, pack

from assay.base.errors import AssayError
from assay.prepare.oracles.formats.archive import open_archive

# Streams every member, with less memory than the bombs below would take.
CAPPED_READER = """
from assay.prepare.oracles.formats.archive import open_archive

def read(path):
    with open_archive(path, 2**30) as archive:
        chunks = (chunk for member in archive.members for chunk in archive.chunks(member))
        return str(sum(map(len, chunks)))
"""


def read_all(path):
    with open_archive(path, 2**20) as archive:
        return [(member.filename, archive.read(member, 2**20)) for member in archive.members]


def zeros(mebibytes):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("zeros", "w") as member,
    ):
        for _ in range(mebibytes):
            member.write(bytes(2**20))
    return file.getvalue()


def crowd(records, count, between=b"", disks=bytes(4), offset=0):
    """A directory of many records, whose end declares `count`."""
    directory = (RECORD + bytes(42)) * records + between
    return directory + END + disks + struct.pack("<HHIIH", count, count, len(directory), offset, 0)


ONE, ONE64 = pack({"a": b"text" * 100}), pack({"a": b"text" * 100}, zip64=True)
STORED = pack({"a": b"text"}, zipfile.ZIP_STORED)
LOCATOR = b"PK\6\7" + struct.pack("<IQI", 0, 46 * 400_000, 1)
CUT = "not a whole ZIP archive"
REFUSED = {
    "empty": (lambda: b"", CUT),
    "no end": (lambda: ONE[:-22], CUT),
    "half an end": (lambda: ONE[:-5], CUT),
    "no start": (lambda: ONE[10:], "a is damaged"),
    "wrong bytes": (lambda: STORED.replace(b"text", b"test"), "Bad CRC"),
    "wrong CRC": (lambda: forge(ONE, RECORD, CRC, "I", 1), "Bad CRC"),
    "size too small": (lambda: forge(ONE, RECORD, SIZE, "I", 399), "the 399 bytes it declares"),
    "size too large": (lambda: forge(ONE, RECORD, SIZE, "I", 401), "the 401 bytes it declares"),
    "size past the limit": (lambda: forge(ONE, RECORD, SIZE, "I", 2**31), "past the limit"),
    "offset past the end": (lambda: forge(ONE, RECORD, OFFSET, "I", 2**31), "a is damaged"),
    "encrypted": (lambda: forge(ONE, RECORD, FLAGS, "H", 1), "encrypted"),
    "bzip2": (lambda: forge(ONE, RECORD, METHOD, "H", 12), "neither stored nor deflated"),
    "count too large": (lambda: forge(ONE, END, 10, "H", 60_000), "the 60,000 members"),
    "count too small": (lambda: crowd(400_000, 1), "the 1 members"),
    "directory too large": (lambda: forge(ONE, END, 12, "I", 2**31), "more than the limits"),
    "directory before the file": (lambda: forge(ONE, END, 12, "I", 2**20), CUT),
    "ZIP64 count": (lambda: forge(ONE64, END64, 32, "Q", 2**60), "more than the limits"),
    "ZIP64 directory": (lambda: forge(ONE64, END64, 40, "Q", 2**60), "more than the limits"),
    "ZIP64 size": (lambda: forge(ONE64, RECORD, 51, "Q", 2**60), "past the limit"),
    # Each of these two has a second end, which declares less than the one that zipfile reads.
    "ZIP64 locator alone": (lambda: crowd(400_000, 1, between=bytes(56) + LOCATOR), CUT),
    "end within the end": (lambda: crowd(400_000, 1, disks=END), "the 1 members"),
    "bomb": (lambda: forge(zeros(128), RECORD, SIZE, "I", 100), "zeros is damaged"),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """What the capped reader prints for each archive."""
    folder = tmp_path_factory.mktemp("archives")
    archives = {name: make() for name, (make, _) in REFUSED.items()} | {"honest": zeros(128)}
    for name, data in archives.items():
        (folder / name).write_bytes(data)
    return run_capped(CAPPED_READER, folder)


@pytest.mark.parametrize("name", REFUSED)
def test_refused_under_a_memory_cap(capped, name):
    assert capped[name].startswith(f"{name}: ")
    assert REFUSED[name][1] in capped[name]


def test_a_member_larger_than_memory_is_streamed(capped):
    assert capped["honest"] == str(128 * 2**20)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("random") / "archive.zip"


@settings(max_examples=50)
@given(
    members=st.dictionaries(st.text("ab/é ", min_size=1), st.binary(), max_size=8),
    method=st.sampled_from([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]),
    zip64=st.booleans(),
    comment=st.binary(),
)
def test_random_archives_read_back(path, members, method, zip64, comment):
    path.write_bytes(pack(members, method, zip64, comment))
    assert read_all(path) == list(members.items())


@pytest.mark.parametrize("whole", [ONE, ONE64], ids=["plain", "ZIP64"])
def test_no_damaged_byte_gives_wrong_content(path, whole):
    for at in range(len(whole)):
        path.write_bytes(whole[:at])
        with pytest.raises(AssayError):
            read_all(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        with contextlib.suppress(AssayError):
            assert read_all(path) == [("a", b"text" * 100)]


def test_a_member_past_its_own_limit(path):
    path.write_bytes(ONE)
    with open_archive(path, 400) as archive, pytest.raises(AssayError, match="limit of 399"):
        archive.read(archive.members[0], 399)


def test_a_source_that_changes_is_refused_at_the_end(path):
    path.write_bytes(ONE)
    with pytest.raises(AssayError, match="changed while"), open_archive(path, 400) as archive:
        path.write_bytes(STORED)
        assert archive.read(archive.members[0], 400) == b"text" * 100
