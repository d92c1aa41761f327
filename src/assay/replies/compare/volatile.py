"""What differs from one run to the next on the same server, and so is no change."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from assay.replies.compare.names import pieces
from assay.replies.compare.rows import Pair, Row, align
from assay.replies.compare.words import NUMBER, TIME, words
from assay.replies.paths import Steps

EPOCH = r"(?<![\d.])1\d{9}(?:\d{3}|\.\d{1,9})?(?!\d)"
MOMENT = re.compile(f"{TIME}|{EPOCH}")
KINDS = {
    "flag": re.compile("true|false"),
    "number": re.compile(NUMBER),
    "time": re.compile(TIME),
}
# A quick call can take the same whole number of milliseconds in every repeat.
STOPWATCHES = {"elapsed", "took", "latency", "uptime"}
QUICK = 5
PLACEHOLDERS = {"undefined", "none", "nan", "unknown", "n/a", "[object object]", "invalid date"}
# In seconds: how far a clock moves between trials, and how far a time zone may put it from ours.
DRIFT, ZONES = 600, 15 * 3600


def mark(first: Row, repeats: Iterable[Row]) -> Row:
    """Notes in the first reply's rows what the baseline's other replies have otherwise."""
    for repeat in repeats:
        _mark([(first, repeat)])
    return first


def _mark(pairs: list[Pair]) -> None:
    below: dict[Steps, list[Pair]] = defaultdict(list)
    for row, other in pairs:
        row.repeats += (other,)
        for name, value in row.cells.items():
            if (again := other.cells.get(name, "")) != value:
                row.varies.setdefault(name, {value}).add(again)
        for name, rows in row.lists.items():
            paired, missing = align(rows, other.lists.get(name, []))
            below[name] += paired
            for (_, first), (item, second) in pairwise(paired):
                item.is_moved |= second.place < first.place
            for item in missing:
                item.is_optional = True
    # Where most of a field's cells vary, the others agreed by chance.
    varied = Counter(name for row, _ in pairs for name in row.varies)
    for row, _ in pairs:
        for name, value in row.cells.items():
            if varied[name] > len(pairs) / 2 and kind(value) in ("number", "flag"):
                row.varies.setdefault(name, {value})
    for paired in below.values():
        _mark(paired)


def kind(value: str) -> str:
    if not value:
        return "empty"
    return next((name for name, form in KINDS.items() if form.fullmatch(value)), "text")


def measure(value: str) -> float | None:
    """Gives a number, or a time in seconds, to sort by."""
    if kind(value) == "number" and value.count(".") < 2:
        return float(value)
    return _seconds(value) if value[:1].isdigit() else None


def steady_words(texts: Iterable[list[str]]) -> Counter[str]:
    """Counts the words that every one of the texts has."""
    first, *others = map(Counter, texts)
    for other in others:
        first &= other
    return first


def fits(value: str, seen: set[str]) -> bool:
    """Tells whether a value is like those of a varying cell: the same type and steady words."""
    if kind(value) not in map(kind, seen):
        # A random hexadecimal id is now and then all digits.
        ids = (re.fullmatch(f"[0-9a-f]{{{len(value)}}}", other) for other in seen)
        return len(value) > 5 and value.isalnum() and all(ids)
    if value.lower() in PLACEHOLDERS and value not in seen:
        return False
    texts = [words(other) for other in sorted(seen)]
    steady, said = steady_words(texts), words(value)
    if not steady or kind(value) != "text":
        return True
    return not steady - Counter(said) and len(said) >= min(map(len, texts))


@dataclass(frozen=True)
class Noise:
    """What may differ though the baseline's repeats agree: the clock, and the builds' own names."""

    when: float | None
    builds: Sequence[tuple[str, str]]
    ticking: set[str]
    """The times that some of the candidate's repeats have and others lack."""

    def holds(self, row: Row, name: Steps, value: str) -> bool:
        """Tells whether the candidate's value keeps what the baseline has in a cell."""
        before = row.cells[name]
        if value == before:
            return True
        if name in row.varies:
            seen = row.varies[name]
            return fits(value, seen) or fits(self.as_baseline(value), seen)
        if row.parent is None and STOPWATCHES.intersection(pieces(name[-1:])):
            was, now = measure(before), measure(value)
            if was is not None and now is not None and was < QUICK and now < 10 * QUICK:
                return True
        value = self.as_baseline(value)
        if value == before:
            return True
        old, new = MOMENT.findall(before), MOMENT.findall(value)
        if not old or MOMENT.split(before) != MOMENT.split(value):
            return False
        return all(map(self.is_same_time, old, new))

    def as_baseline(self, text: str) -> str:
        """Puts the baseline's folder and version where a text names the candidate's."""
        for old, new in self.builds:
            if new and new in text:
                whole = rf"(?<![\d.]){re.escape(new)}(?!\.?\d)"
                text = re.sub(whole, old.replace("\\", r"\\"), text)
        return text

    def is_same_time(self, before: str, after: str) -> bool:
        """Tells whether two times are one instant spelt otherwise, or two readings of the clock."""
        old, new = _seconds(before), _seconds(after)
        if old is None or new is None:
            return before == after
        if old == new:
            return _form(before) == _form(after)
        is_now = self.when is not None and abs(old - self.when) < ZONES
        is_near = abs(old - new) <= DRIFT and len(before) == len(after)
        return is_near and (is_now or before in self.ticking)


def ticking(texts: Sequence[str]) -> set[str]:
    times = [set(MOMENT.findall(text)) for text in texts]
    return set.union(*times) - set.intersection(*times)


def _form(time: str) -> tuple[int, bool]:
    """Tells apart what a reader must: seconds from milliseconds, and a time with a zone."""
    if kind(time) == "number":
        return len(time.partition(".")[0]), False
    return 0, re.search(r"(Z|[+-]\d\d:?\d\d)$", time) is not None


def _seconds(time: str) -> float | None:
    if re.fullmatch(EPOCH, time):
        return float(time) / (1000 if time.isdigit() and len(time) == 13 else 1)
    try:
        moment = datetime.fromisoformat(time if "-" in time else f"1970-01-01T{time}")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
