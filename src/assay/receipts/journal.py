"""What a trial has recorded so far, on disk as it happens. Sealing turns it into a receipt.

Each entry is a line of JSON, followed by its payload's bytes if it has one. A journal that
stops short, because its trial was killed, seals into an `interrupted` receipt.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from assay.files import publish
from assay.model import Json
from assay.receipts import store
from assay.receipts.format import SCHEMA_VERSION, Frame, Receipt, Status, Times
from assay.secrets import Secrets

JOURNAL = "journal"
GREETINGS = ("initialize", "server/discover")


class Journal:
    def __init__(self, trial: Path, secrets: Secrets, opening: Json, cgroups: list[str]) -> None:
        """`cgroups` are the parents of the trial's own, for whoever has to clear up."""
        self._secrets = secrets
        publish(trial / JOURNAL, _line({"fields": opening, "cgroups": cgroups}))
        self._file = (trial / JOURNAL).open("ab")

    def note(self, **fields: Any) -> None:
        """Set fields of the receipt."""
        self._write(_line({"fields": fields}))

    def append(self, into: str, fields: Json, data: bytes | None) -> None:
        """Add to one of the receipt's lists of payloads."""
        entry = {"into": into, "fields": fields, "follows": None if data is None else len(data)}
        self._write(_line(entry), data or b"")

    def close(self) -> None:
        self._file.close()

    def _write(self, *parts: bytes) -> None:
        self._file.writelines(map(self._secrets.mask, parts))
        self._file.flush()


def traces(trial: Path) -> tuple[str, list[str]]:
    """The trial's scratch folder, and the parents of its cgroups."""
    opening, _ = next(_entries(trial))
    return opening["fields"]["scratch"], opening["cgroups"]


def seal(trial: Path) -> Receipt:
    fields: Json = {
        "schema_version": SCHEMA_VERSION,
        "status": Status.INTERRUPTED,
        "counted": False,
    }
    for entry, data in _entries(trial):
        if "into" in entry:
            stored = {} if data is None else store.store_payload(trial, data)
            fields.setdefault(entry["into"], []).append(entry["fields"] | stored)
        else:
            fields |= entry["fields"]
    total, offset = fields.pop("seconds", None), fields.pop("server_started", 0)
    # A response is noted again whenever its usage grows.
    fields["responses"] = list({it["request"]: it for it in fields.get("responses", ())}.values())
    receipt = Receipt(**fields)
    receipt.times = _times(receipt.frames, offset, total)
    store.save(trial, receipt)
    (trial / JOURNAL).unlink()
    return receipt


def _line(entry: Json) -> bytes:
    return json.dumps(entry).encode() + b"\n"


def _entries(trial: Path) -> Iterator[tuple[Json, bytes | None]]:
    with (trial / JOURNAL).open("rb") as file:
        for line in file:
            try:
                entry = json.loads(line)
            except ValueError:
                return  # cut off in mid-write
            size = entry.get("follows")
            data = None if size is None else file.read(size)
            if data is not None and len(data) != size:
                return
            yield entry, data


def _times(frames: list[Frame], server_started: float, total: float | None) -> Times:
    exchanges = [(frames[it.answers], it) for it in frames if it.answers is not None]

    def spent(method: str) -> float | None:
        spans = [reply.at - asked.at for asked, reply in exchanges if asked.method == method]
        asked = sum(frame.method == method for frame in frames)
        return round(sum(spans), 6) if spans and len(spans) == asked else None

    greeted = [
        round(reply.at - server_started, 6)
        for asked, reply in exchanges
        if asked.method in GREETINGS
    ]
    return Times(
        startup=max(greeted, default=None),
        catalog=spent("tools/list"),
        calls=spent("tools/call"),
        total=total,
    )
