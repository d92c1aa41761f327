"""Cuts the record of a session that served many cases into a receipt for each."""

from dataclasses import dataclass, field
from pathlib import Path

from assay.base.schema import Json
from assay.base.secrets import Place, Secrets
from assay.measure.receipts import store
from assay.measure.receipts.entries import TIME_FIELDS, Item, Note, Opening
from assay.measure.receipts.format import Edit, Frame, Receipt
from assay.measure.receipts.journal import Journal
from assay.measure.receipts.masking import masked_item, masked_note, place_of
from assay.measure.receipts.times import times_of


@dataclass
class Stretch:
    """What was recorded between two cuts, with secrets masked."""

    frames: dict[int, tuple[Frame, bytes | None]] = field(default_factory=dict)
    """By index in the session."""
    edits: list[tuple[Edit, bytes | None]] = field(default_factory=list)
    noted: Json = field(default_factory=dict)
    masked_in: dict[Place, set[str]] = field(default_factory=dict)


class Tape(Journal):
    """Keeps the entries in memory, since no case counts until its process has ended well."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._stretch = Stretch()
        self._frames = 0

    def note(self, note: Note) -> None:
        masked = masked_note(note, self._secrets)
        self._stretch.noted |= {name: getattr(masked, name) for name in note.model_fields_set}

    def append(self, item: Item, payload: bytes | None = None) -> None:
        data = payload and self._secrets.mask(payload, place_of(item))
        match masked_item(item, self._secrets):
            case Frame() as frame:
                self._stretch.frames[self._frames] = frame, data
                self._frames += 1
            case Edit() as edit:
                self._stretch.edits.append((edit, data))

    def cut(self) -> Stretch:
        stretch, self._stretch = self._stretch, Stretch()
        stretch.masked_in = dict(self._secrets.found)
        self._secrets.found.clear()
        return stretch


@dataclass(frozen=True)
class Take:
    """One case's run in a shared process."""

    opening: Opening
    start: Stretch
    """The greeting, the set-up and the catalog, which all the cases have in common."""
    calls: Stretch
    waited: float
    """The seconds between the two, which were other cases'."""

    def receipt(self, trial: Path, pair_id: str) -> Receipt:
        """Stores the long payloads for the trial's folder."""
        start, calls = self.start, self.calls
        index = {old: new for new, old in enumerate([*start.frames, *calls.frames])}

        def stored(data: bytes | None) -> Json:
            return {} if data is None else store.store_payload(trial, data)

        def moved(frame: Frame, seconds: float) -> Json:
            links = {"answers": frame.answers, "continues": frame.continues}
            found = {name: index.get(old) for name, old in links.items() if old is not None}
            return found | {"at": round(frame.at - seconds, 6)}

        frames = [
            frame.model_copy(update=stored(data) | moved(frame, seconds))
            for stretch, seconds in ((start, 0), (calls, self.waited))
            for frame, data in stretch.frames.values()
        ]
        edits = [
            edit.model_copy(update=stored(data) | {"frame": index[edit.frame]})
            for edit, data in (*start.edits, *calls.edits)
        ]
        masked_in = {
            place: sorted({*start.masked_in.get(place, ()), *calls.masked_in.get(place, ())})
            for place in start.masked_in | calls.masked_in
        }
        note = Note(**start.noted | calls.noted, masked=bool(masked_in), masked_in=masked_in)
        learnt = {name: value for name, value in vars(note).items() if name not in TIME_FIELDS}
        made = {"frames": frames, "edits": edits, "times": times_of(frames, note)}
        return Receipt.model_validate(vars(self.opening) | learnt | made | {"pair_id": pair_id})
