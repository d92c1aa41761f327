"""What a comparison of two replies finds."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from assay.base.secrets import MASKED, masked_under
from assay.replies.compare.layouts import KEY, VALUE
from assay.replies.compare.varying import Observation
from assay.replies.difference import common_start
from assay.replies.paths import Steps, spell

TEXT: Steps = ("(text)",)
SAMPLE = 80

Kind = Literal["dropped", "changed", "renamed", "reordered", "unsure", "added", "moved"]
HARMLESS: tuple[Kind, ...] = ("added", "moved")


@dataclass(frozen=True)
class Difference:
    """What happened at one path: to `count` of its `of` values or rows, with one as a sample."""

    kind: Kind
    path: str
    count: int
    of: int
    before: str
    after: str
    """For a field that was renamed or moved, its new path."""
    within: str = ""
    """The object to which this happened as a whole, if it did."""
    items: tuple["Item", ...] = ()
    """All that differs there, whole and not masked."""


@dataclass(frozen=True, slots=True)
class Item:
    """One value, row or line that differs."""

    before: str = ""
    after: str = ""
    varies: bool = False
    size: int = 1
    """How many values it holds."""
    values: tuple[str, ...] = ()
    """Those of a field that was moved or renamed."""


class Found:
    """Gathers items by kind and path, as a comparison comes upon them."""

    def __init__(self) -> None:
        self.items: dict[tuple[Kind, Steps], list[Item]] = defaultdict(list)
        self.totals: Counter[Steps] = Counter()
        self.within: dict[tuple[Kind, Steps], Steps] = {}
        self.observed: list[tuple[Steps, Observation]] = []
        """What stood in each place that varies. Its range is judged over all the repeats."""
        self.unnamed: list[Steps] = []
        """What had a name, and now is all the data that the reply holds."""
        self.has_new_places = False

    def add(self, kind: Kind, path: Steps, item: Item) -> None:
        self.items[kind, path].append(item)

    def weight(self) -> int:
        """Counts the values that need a look."""
        grave = (items for (kind, _), items in self.items.items() if kind not in HARMLESS)
        return sum(item.size for items in grave for item in items)

    def differences(self) -> list[Difference]:
        totals: Counter[str] = Counter()
        for path, total in self.totals.items():
            if path[-1:] not in ((KEY,), (VALUE,)):  # an entry and its value count once
                totals[spelt(path)] += total
        groups: dict[tuple[Kind, str, str], list[Item]] = defaultdict(list)
        for (kind, path), items in self.items.items():
            groups[kind, spelt(path), spell(self.within.get((kind, path), ()))] += items
        found = []
        for (kind, place, within), items in groups.items():
            count, of = len(items), max(len(items), totals[place])
            samples = _samples(
                place, max(items, key=_words_lost if place == spell(TEXT) else _size)
            )
            found.append(Difference(kind, place, count, of, *samples, within, tuple(items)))
        return found


def spelt(path: Steps) -> str:
    """Leaves out the names that a layout gave to an entry's parts."""
    return spell(tuple(step for step in path if step not in (KEY, VALUE)) or TEXT)


def _size(item: Item) -> int:
    return item.size


def _words_lost(item: Item) -> tuple[int, int]:
    """A short line that lost its value tells more than a long one that was touched up."""
    lost = Counter(item.before.split()) - Counter(item.after.split())
    return min(lost.total(), item.size), item.size


def _samples(path: str, item: Item) -> tuple[str, str]:
    """Masks the two values, and shortens them from a little before the place where they part."""
    before, after = (masked_under(path, text) for text in (item.before, item.after))
    is_hidden = before == after and MASKED in before and item.before != item.after
    start = 0
    if max(len(before), len(after)) > SAMPLE:
        shared = before.find(MASKED) if is_hidden else common_start([before, after])
        start = max(0, shared - SAMPLE // 2)

    def short(text: str) -> str:
        lead, tail = "…" if start else "", "…" if len(text) > start + SAMPLE else ""
        return lead + text[start : start + SAMPLE] + tail

    return short(before), short(after) + " (what is masked differs)" * is_hidden
