"""What a comparison of two replies finds."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq

from assay.base.secrets import MASKED, masked_under
from assay.replies.compare.layouts import VALUE
from assay.replies.paths import Steps, spell

TEXT: Steps = ("(text)",)
SAMPLE = 80


@dataclass(frozen=True)
class Difference:
    """What happened at one path: to `count` of its `of` values or rows, with one as a sample."""

    path: str
    count: int
    of: int
    before: str
    after: str | None
    values: tuple[str, ...] = ()
    """All the values that are no longer there, whole and canonical."""
    original: str = field(default="", compare=False)
    """`before` as the reply had it. The sample is cut and masked, so two may look alike."""


@dataclass(frozen=True)
class Differences:
    """All that a candidate lost. `unsure` has a sentence for each thing that words cannot tell."""

    dropped: list[Difference] = field(default_factory=list)
    changed: list[Difference] = field(default_factory=list)
    unsure: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Loss:
    before: str
    after: str | None
    values: tuple[str, ...]


class Losses:
    """Gathers losses by path, as a comparison comes upon them."""

    def __init__(self) -> None:
        self.totals: Counter[Steps] = Counter()
        self.found: dict[Steps, list[Loss]] = defaultdict(list)
        self.unsure: dict[str, None] = {}
        self.in_text = 0
        """How many values were found only by their words."""

    def add(self, path: Steps, before: str, after: str | None = None, *values: str) -> None:
        """Notes a dropped value or, given `after`, a changed one. A row or line has `values`."""
        self.found[path].append(Loss(before, after, values or (before,)))

    def doubt(self, sentence: str) -> None:
        self.unsure[sentence] = None

    def size(self) -> int:
        """Counts the values that were not found in a place of their own."""
        return self.in_text + sum(len(x.values) for lost in self.found.values() for x in lost)

    def differences(self) -> Differences:
        totals: Counter[str] = Counter()
        of_entries: Counter[str] = Counter()
        for path, total in self.totals.items():
            counter = of_entries if path[-1:] == (VALUE,) else totals
            counter[_spelt(path)] += total
        totals |= of_entries  # an entry and its value have one path, and count once
        groups: dict[tuple[str, bool], list[Loss]] = defaultdict(list)
        for path, losses in self.found.items():
            spelt = _spelt(path)
            for loss in losses:
                groups[spelt, loss.after is None].append(loss)
        result = Differences(unsure=list(self.unsure))
        for (spelt, is_dropped), losses in groups.items():
            values = tuple(dict.fromkeys(v for loss in losses for v in loss.values if v))
            count = len(losses)
            shown = losses[0]
            if spelt == _spelt(TEXT):  # the first line is often only a heading
                shown = max(losses, key=lambda loss: len(loss.values))
            of = max(count, totals[spelt])
            found = Difference(spelt, count, of, *_sample(spelt, shown), values, shown.before)
            (result.dropped if is_dropped else result.changed).append(found)
        return result


def _spelt(path: Steps) -> str:
    """Leaves out the name that a layout gave to an entry's value, which the reply does not have."""
    return spell(tuple(step for step in path if step != VALUE) or TEXT)


def _sample(path: str, loss: Loss) -> tuple[str, str | None]:
    """Masks the two values, and shortens them from a little before the place where they part."""
    before, after = (masked_under(path, text or "") for text in (loss.before, loss.after))
    is_hidden = before == after and MASKED in before and loss.before != loss.after
    start = 0
    if after and max(len(before), len(after)) > SAMPLE:
        shared = before.find(MASKED) if is_hidden else sum(takewhile(bool, map(eq, before, after)))
        start = max(0, shared - SAMPLE // 2)

    def short(text: str) -> str:
        lead, tail = "…" if start else "", "…" if len(text) > start + SAMPLE else ""
        return lead + text[start : start + SAMPLE] + tail

    note = " (what is masked differs)" if is_hidden else ""
    return short(before), None if loss.after is None else short(after) + note
