"""What a trial has recorded so far, on disk as it happens. Sealing turns it into a receipt.

Each entry is a line of JSON, followed by its payload's bytes if it has one. A journal that
stops short, because its trial was killed, seals into an `interrupted` receipt.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from assay.base.files import sync_folder, write_durably
from assay.base.schema import Json, Schema
from assay.base.secrets import Place, Secrets
from assay.measure.receipts import store
from assay.measure.receipts.entries import LISTS, TIME_FIELDS, Item, Note, Opening
from assay.measure.receipts.format import Receipt
from assay.measure.receipts.masking import masked_item, masked_note, place_of
from assay.measure.receipts.store import JOURNAL
from assay.measure.receipts.times import times_of


class Journal:
    """Takes a session's entries. This one keeps none, for a session that is no trial."""

    def note(self, note: Note) -> None:
        """Sets fields of the receipt."""

    def append(self, item: Item, payload: bytes | None = None) -> None:
        """Adds to one of the receipt's lists."""


class TrialJournal(Journal):
    def __init__(self, trial: Path, secrets: Secrets, opening: Opening, cgroups: list[str]) -> None:
        """`cgroups` are the parents of the trial's own, for whoever has to clear up."""
        self._secrets = secrets
        self._masked_in: dict[Place, list[str]] = {}  # as last entered
        # A trial's folder never exists without its journal or receipt, so an empty one is damage.
        staging = trial.with_name(f".draft-{trial.name}")
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        write_durably(staging / JOURNAL, _line(opening, cgroups=cgroups))
        staging.rename(trial)
        sync_folder(trial.parent)
        self._file = (trial / JOURNAL).open("ab")

    def note(self, note: Note) -> None:
        self._write(_line(masked_note(note, self._secrets)))

    def append(self, item: Item, payload: bytes | None = None) -> None:
        size = None if payload is None else len(payload)
        line = _line(masked_item(item, self._secrets), into=LISTS[type(item)], follows=size)
        self._write(line, self._secrets.mask(payload or b"", place_of(item)))

    def close(self) -> None:
        self._file.close()

    def _write(self, *parts: bytes) -> None:
        masked_in = {place: sorted(names) for place, names in self._secrets.found.items()}
        if masked_in != self._masked_in:  # first, so that a journal cut short says it too
            self._masked_in = masked_in
            self._file.write(_line(Note(masked=True, masked_in=masked_in)))
        self._file.writelines(parts)
        self._file.flush()


def leftovers(trial: Path) -> tuple[str, list[str]]:
    """Returns the trial's scratch folder, and the parents of its cgroups."""
    line, _ = next(_read_lines(trial))
    return line["fields"]["scratch"], line["cgroups"]


def seal(trial: Path) -> Receipt:
    lines = _read_lines(trial)
    first, _ = next(lines)
    opening = Opening(**first["fields"])
    noted: Json = {}
    lists: dict[str, list[Json]] = {name: [] for name in LISTS.values()}
    for line, payload in lines:
        if not _is_sound(line):  # version 1 masked an entry's own words too
            noted |= {"masked": True, "detail": "Masking spoilt the rest of its journal."}
            break
        if "into" not in line:
            noted |= line["fields"]
            continue
        stored = {} if payload is None else store.store_payload(trial, payload)
        lists[line["into"]].append(line["fields"] | stored)
    # A response is entered again whenever its usage grows.
    lists["responses"] = list({each["request"]: each for each in lists["responses"]}.values())
    note = Note(**noted)
    learnt = {name: value for name, value in vars(note).items() if name not in TIME_FIELDS}
    receipt = Receipt.model_validate(vars(opening) | learnt | lists)
    receipt.times = times_of(receipt.frames, note)
    store.save(trial, receipt)
    (trial / JOURNAL).unlink()
    return receipt


def _is_sound(line: Json) -> bool:
    kinds: dict[str | None, type[Schema]] = {name: kind for kind, name in LISTS.items()}
    kinds[None] = Note
    try:
        kinds[line.get("into")].model_validate(line["fields"])
    except (KeyError, ValidationError):
        return False
    return True


def _line(entry: Schema, **beside: object) -> bytes:
    return json.dumps({"fields": entry.model_dump(exclude_unset=True), **beside}).encode() + b"\n"


def _read_lines(trial: Path) -> Iterator[tuple[Json, bytes | None]]:
    with (trial / JOURNAL).open("rb") as file:
        for text in file:
            try:
                line = json.loads(text)
            except ValueError:
                return  # cut off in mid-write
            size = line.get("follows")
            payload = None if size is None else file.read(size)
            if payload is not None and len(payload) != size:
                return
            yield line, payload
