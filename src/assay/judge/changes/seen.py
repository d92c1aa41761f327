"""The values that a model has been given, and where it met each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from assay.replies.parsed import Parsed
from assay.replies.paths import is_row, leaves, spell
from assay.replies.trace.locate import PROSE
from assay.replies.trace.traces import folded, occurs, text_of


@dataclass(frozen=True)
class Source:
    """Where a value was first met."""

    step: int
    tool: str
    path: str


class Seen:
    """The values that a model has been given so far."""

    def __init__(self) -> None:
        self.whole: dict[str, list[Source]] = {}
        self._texts: dict[Source, list[str]] = {}

    def add(self, parsed: Parsed, step: int = -1, tool: str = "") -> None:
        sources: dict[str, Source] = {}
        for steps, value in leaves(parsed.data):
            path = spell(steps)
            source = sources.get(path) or sources.setdefault(path, Source(step, tool, path))
            keys = [key for key in steps if isinstance(key, str) and is_row(key)]
            for text in filter(None, map(text_of, (*keys, value))):
                places = self.whole.setdefault(text, [])
                if source not in places:
                    places.append(source)
                self._texts.setdefault(source, []).append(text)
        if parsed.prose:
            self._texts.setdefault(Source(step, tool, PROSE), []).append(folded(parsed.prose))

    def add_values(self, values: Any) -> None:
        self.add(Parsed("json", values, ""))

    def within(self, text: str) -> Iterator[Source]:
        """Yields each place that has the text, whole or among other words."""
        for source, texts in self._texts.items():
            if len(texts) > 1:
                texts[:] = ["\n".join(texts)]
            if occurs(text, texts[0]):
                yield source

    def holds(self, text: str) -> bool:
        return text in self.whole or any(self.within(text))
