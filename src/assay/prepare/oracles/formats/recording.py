"""A sigrok recording (.sr, versions 1 and 2), streamed as the changes of some of its channels."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import islice
from operator import or_
from pathlib import Path
from typing import NoReturn
from zipfile import ZipInfo

import numpy as np
from numpy.typing import NDArray

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.prepare.oracles.formats.archive import Archive, open_archive

MAX_EXPANDED = 16 * 2**30
MAX_METADATA_BYTES = 2**20
MAX_UNIT_BYTES = 1024
BLOCK_BYTES = 2**19
# Samples stream, but facts do not. These keep the facts and their JSON within 256 MiB.
MAX_VALUES = 6_000_000
MAX_PLACED = 100_000  # Past this many values, their places in the recording are null.
MAX_FAULTS = 1000  # Of each kind. All are counted.

RATE = re.compile(r"(\d{1,15}(?:\.\d{1,15})?) *([kmg]?)(?:hz)?", re.IGNORECASE)
PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
ESCAPES = {"s": " ", "t": "\t", "n": "\n", "r": "\r", "\\": "\\"}

Samples = NDArray[np.int64]
Levels = NDArray[np.bool_]


@dataclass
class Changes:
    """The samples of one block at which any of the chosen channels changes."""

    at: Samples
    levels: list[Levels]  # For each channel: before the first change, then after each one.
    end: int  # One past the block's last sample.


class Faults:
    """What could not be decoded, by kind."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._samples: dict[str, list[int]] = {}

    def add(self, kind: str, samples: Samples | list[int]) -> None:
        if len(samples):
            self._counts[kind] += len(samples)
            listed = self._samples.setdefault(kind, [])
            listed += map(int, islice(samples, MAX_FAULTS - len(listed)))

    def facts(self) -> Json:
        return {
            kind: {"count": count, "samples": self._samples[kind]}
            for kind, count in sorted(self._counts.items())
        }


class Recording:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._members = {member.filename: member for member in archive.members}
        if len(self._members) != len(archive.members):
            archive.refuse("two members have the same name")
        version = self._text("version").strip()
        if version not in ("1", "2"):
            archive.refuse(f"its version is {version[:20]!r}, and only 1 and 2 are read")
        devices = [
            section for section in _sections(self._text("metadata")) if "capturefile" in section
        ]
        if len(devices) != 1:
            archive.refuse(f"metadata describes {len(devices)} devices with logic samples, not 1")
        (device,) = devices

        unit = device.get("unitsize", "")
        if not re.fullmatch(r"[0-9]{1,4}", unit) or not 0 < int(unit) <= MAX_UNIT_BYTES:
            archive.refuse(f"metadata has no unitsize from 1 to {MAX_UNIT_BYTES}")
        self._unit = int(unit)
        self._chunks = self._find_chunks(device["capturefile"])
        self.samples, spare = divmod(sum(chunk.file_size for chunk in self._chunks), self._unit)
        if spare:
            archive.refuse(f"its last sample has {spare} of {self._unit} bytes")
        rate = RATE.fullmatch(device.get("samplerate", ""))
        self.samplerate = round(Fraction(rate[1]) * PREFIXES[rate[2].lower()]) if rate else None
        self._names: dict[int, str] = {}  # By bit.
        for key, name in device.items():
            if probe := re.fullmatch(r"probe([1-9][0-9]{0,5})", key):
                self._names[int(probe[1]) - 1] = name

    def refuse(self, cause: str) -> NoReturn:
        """Refuses a file that is sound, but cannot be read as asked."""
        raise AssayError(f"{self._archive.name}: {cause}.")

    def bit(self, name: str | None) -> int:
        """Returns a channel's bit. An exact name goes first, and an only channel needs none."""
        names = self._names
        bits = [bit for bit in names if name in (None, names[bit])]
        if name and not bits:
            bits = [bit for bit in names if name.casefold() == names[bit].casefold()]
        if len(bits) != 1:
            asked = "the channel" if name is None else f"channel {name!r}"
            known = ", ".join(map(repr, islice(names.values(), 64))) or "none"
            self.refuse(f"{asked} is {'ambiguous' if bits else 'absent'}. Its channels: {known}")
        if bits[0] >= 8 * self._unit:
            self._archive.refuse(f"channel {name!r} lies outside its {self._unit}-byte samples")
        return bits[0]

    def changes(self, *bits: int) -> Iterator[Changes]:
        """Yields the changes of some channels, block by block. The first sample is no change."""
        masks: Counter[int] = Counter()  # By byte, so that channels in one byte take one pass.
        for bit in bits:
            masks[bit // 8] |= 1 << bit % 8
        start = 0
        for block in self._blocks():
            columns = (block[:, byte] & mask for byte, mask in masks.items())
            at = np.flatnonzero(reduce(or_, (column[1:] != column[:-1] for column in columns))) + 1
            rows = np.append(0, at)
            levels = [block[:, bit // 8][rows] & (1 << bit % 8) != 0 for bit in bits]
            yield Changes(start + at, levels, start + len(block))
            start += len(block) - 1

    def _blocks(self) -> Iterator[NDArray[np.uint8]]:
        """Yields blocks with a row for each sample. Each starts with the last row before it."""
        unit = self._unit
        held = bytearray()
        size = BLOCK_BYTES // unit * unit
        for member in self._chunks:
            for data in self._archive.chunks(member):
                held += data
                while len(held) > size:
                    yield np.frombuffer(held[:size], np.uint8).reshape(-1, unit)
                    del held[: size - unit]
        if held:
            yield np.frombuffer(held, np.uint8).reshape(-1, unit)

    def _text(self, name: str) -> str:
        if name not in self._members:
            self._archive.refuse(f"it has no member '{name}', so it is not a sigrok recording")
        return self._archive.read(self._members[name], MAX_METADATA_BYTES).decode(errors="replace")

    def _find_chunks(self, stem: str) -> list[ZipInfo]:
        pattern = re.compile(rf"{re.escape(stem)}(-\d+)?")
        found = [name for name in self._members if pattern.fullmatch(name)]
        if found == [stem]:
            return [self._members[stem]]
        names = [f"{stem}-{number + 1}" for number in range(len(found) or 1)]
        if missing := next((name for name in names if name not in self._members), None):
            self._archive.refuse(f"its chunk {missing} is missing")
        return [self._members[name] for name in names]


@contextmanager
def open_recording(path: Path) -> Iterator[Recording]:
    with open_archive(path, MAX_EXPANDED) as archive:
        yield Recording(archive)


def _sections(metadata: str) -> list[dict[str, str]]:
    """Reads a GLib key file. configparser would join its indented keys to the line before."""
    sections: list[dict[str, str]] = [{}]
    for line in map(str.strip, metadata.split("\n")):
        key, equals, value = line.partition("=")
        if line.startswith("["):
            sections.append({})
        elif equals:
            plain = re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[0]), value.strip())
            sections[-1][key.strip()] = plain
    return sections
