"""The recorded exchanges of a project. A request is looked up in all of its files."""

from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.files import read_text, write
from assay.base.paths import DIFF
from assay.measure.backend import har
from assay.measure.backend.har import Exchange
from assay.measure.backend.key import Key

FOLDER = DIFF / "backend"
AT_START = "_start.har"  # what a server asks outside any case
OF_NEW_TOOLS = "_new-tools.har"
MAX_BYTES = 100 * 2**20


def file_of(case: str) -> str:
    return f"{case}.har"


class Recordings:
    def __init__(self, files: Mapping[str, str]) -> None:
        """Takes the text of each file, by its name."""
        self.exchanges = [
            each
            for name in sorted(files)
            for each in har.loads(files[name], name, str(FOLDER / name))
        ]
        self._as_read = self._texts()

    @classmethod
    def read(cls, project: Path) -> "Recordings":
        files = [file for file in (project / FOLDER).glob("*.har") if file.is_file()]
        if sum(file.stat().st_size for file in files) > MAX_BYTES:
            raise AssayError(f"{FOLDER} holds over {MAX_BYTES >> 20} MB. Delete some of its files.")
        return cls({it.name: read_text(it, str(FOLDER / it.name), "HAR") for it in files})

    def save(self, project: Path) -> list[str]:
        """Writes the files that have changed, and returns their names."""
        texts = self._texts()
        if sum(len(text.encode()) for text in texts.values()) > MAX_BYTES:
            raise AssayError(f"The recordings would be over {MAX_BYTES >> 20} MB. Ask for less.")
        changed = [name for name, text in texts.items() if text != self._as_read.get(name)]
        for name in changed:
            write(project / FOLDER / name, texts[name])
        self._as_read = texts
        return changed

    def find(self, key: Key, after: tuple[str, ...], now: float) -> Exchange | None:
        """An exact match goes before one by a placeholder."""
        found = (it for it in self.exchanges if it.after == after and it.key.matches(key, now))
        return min(found, key=lambda each: each.key.fields != key.fields, default=None)

    def nearest(self, key: Key, now: float) -> Exchange | None:
        def distance(each: Exchange) -> tuple[object, ...]:
            other = each.key
            paths = other.fields["path"].split("/"), key.fields["path"].split("/")
            likeness = SequenceMatcher(None, *paths).ratio()
            return other.origin != key.origin, -likeness, len(other.differences(key, now))

        return min((each for each in self.exchanges if each.file), key=distance, default=None)

    def widen(self, exchange: Exchange, key: Key, at: Mapping[Exchange, float]) -> None:
        """Gives it placeholders, and drops the copies that were recorded `at` other times."""
        renamed = {}
        for each, moment in at.items():
            if each is exchange or key.matches(each.key, moment):
                renamed[each.key.id], each.key = key.id, key
        kept: dict[object, Exchange] = {}
        for each in self.exchanges:
            each.after = tuple(sorted(renamed.get(write, write) for write in each.after))
            first = kept.setdefault((each.key.id, each.after) if each in at else each, each)
            first.file = first.file or each.file
        self.exchanges = list(kept.values())

    def of(self, file: str) -> list[Exchange]:
        return [each for each in self.exchanges if each.file == file]

    def bodies(self) -> Iterable[str]:
        replies = (reply for each in self.exchanges for reply in each.replies)
        return (f"{reply.headers} {reply.body.decode('latin-1')}" for reply in replies)

    def _texts(self) -> dict[str, str]:
        files = {each.file for each in self.exchanges if each.file}
        return {name: har.dumps(self.of(name)) for name in sorted(files)}
