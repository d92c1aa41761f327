"""Reads a transcript's JSON lines one at a time, and counts those that it must leave out."""

import json
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import zstandard

from assay.base.schema import Json

MAX_LINE_BYTES = 64 * 2**20
# The reasons for which a line is left out.
BROKEN = "broken"
UNKNOWN = "unknown"
REPEATED = "repeated"
TOO_LONG = f"over {MAX_LINE_BYTES >> 20} MiB"
# What a reader raises on a record that is not as its client usually writes it.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


def records(path: Path, skipped: Counter[str], most_lines: int | None = None) -> Iterator[Json]:
    """Yields each line that is a JSON object. The others are counted in `skipped`."""
    with _open(path, skipped) as file:
        for line in islice(_lines(file), most_lines):
            if len(line) > MAX_LINE_BYTES:
                skipped[TOO_LONG] += 1
            elif not line.isspace():
                with counting_broken(skipped):
                    yield parse(line)


def parse(data: bytes) -> Json:
    record = json.loads(data.decode("utf-8-sig"))
    if SURROGATE.search(data):
        # A client that clips a text can leave half an emoji, which could not be written out.
        record = json.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
    if not isinstance(record, dict):
        raise TypeError("not an object")
    return record


@contextmanager
def _open(path: Path, skipped: Counter[str]) -> Iterator[BinaryIO]:
    """Opens a file, which Codex may have compressed."""
    with path.open("rb") as file:
        if not file.peek().startswith(zstandard.FRAME_HEADER):
            yield file
            return
        try:
            plain = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            yield BufferedReader(plain)
        except zstandard.ZstdError:
            skipped[BROKEN] += 1


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Yields each line, or the start of one that is too long."""
    line = file.readline(MAX_LINE_BYTES + 1)
    if line.removeprefix(BOM_UTF8).strip() == b"{":  # one indented object, as in older sessions
        yield line + file.read(MAX_LINE_BYTES)
        return
    while line:
        yield line
        while line and not line.endswith(b"\n"):
            line = file.readline(2**20)
        line = file.readline(MAX_LINE_BYTES + 1)


@contextmanager
def counting_broken(skipped: Counter[str]) -> Iterator[None]:
    """Counts a record that cannot be read, and goes on."""
    try:
        yield
    except UNREADABLE:
        skipped[BROKEN] += 1
