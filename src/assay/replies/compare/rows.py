"""Data as rows of named cells, and which row of one reply is which row of another."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from assay.replies.canonical import canonical
from assay.replies.compare.layouts import plain
from assay.replies.compare.names import squashed
from assay.replies.formats.common import DEEPEST
from assay.replies.paths import Steps

# A value that more rows share says too little about which is which, and would cost quadratic time.
RARE = 8


@dataclass(eq=False, slots=True)
class Row:
    """A record. Nested records are flattened into its cells, and nested lists hold more rows."""

    parent: "Row | None" = None
    place: int = 0
    """The row's index in its list."""
    cells: dict[Steps, str] = field(default_factory=dict)
    typed: set[Steps] = field(default_factory=set)
    """The cells that hold a number or a flag, and not a string."""
    lists: dict[Steps, list["Row"]] = field(default_factory=dict)
    varies: dict[Steps, set[str]] = field(default_factory=dict)
    """For each cell that the baseline's repeats disagree on, all that they put in it."""
    is_optional: bool = False
    """Whether some repeat of the baseline lacks the row."""
    repeats: tuple["Row", ...] = ()
    """The same row in the baseline's other repeats."""
    is_moved: bool = False
    """Whether some repeat of the baseline has the row before one that it follows here."""

    def sample(self) -> str:
        return ", ".join(self.values()[:8])

    def values(self) -> list[str]:
        return [value for _, row in self.walk() for value in row.cells.values() if value]

    def walk(self, path: Steps = ()) -> Iterator[tuple[Steps, "Row"]]:
        """Yields this row and all below it, each with its path."""
        yield path, self
        for name, rows in self.lists.items():
            below = (*path, *name, 0)
            for row in rows:
                yield from row.walk(below)

    def steady(self) -> list[tuple[Steps, str]]:
        """Lists the cells here and below that have a value, and the same one in each repeat."""
        return [
            (name, value)
            for _, row in self.walk()
            for name, value in row.cells.items()
            if value and name not in row.varies
        ]


Pair = tuple[Row, Row]
Layout = Callable[[Any, Steps], Any]


def row_of(data: Any, layout: Layout = plain) -> Row:
    """Turns data into a row. The layout is asked how to read each list and mapping."""

    def fill(row: Row, name: Steps, value: Any, path: Steps) -> Row:
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            value = _unquoted(value)
        if value and isinstance(value, dict | list) and len(path) < DEEPEST:
            value = layout(value, path)
            if isinstance(value, list):
                row.lists[name] = [
                    fill(Row(row, place), (), item, (*path, 0)) for place, item in enumerate(value)
                ]
            else:
                for key, item in value.items():
                    steps = key if isinstance(key, tuple) else (key,)
                    fill(row, name + steps, item, path + steps)
        else:
            row.cells[name] = canonical(value)
            if isinstance(value, int | float):
                row.typed.add(name)
        return row

    return fill(Row(), (), data, ())


def _unquoted(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def align(before: Sequence[Row], after: Sequence[Row]) -> tuple[list[Pair], list[Row]]:
    """Pairs rows by what they hold, in any order. Also returns the rows that `after` lacks."""
    if len(before) == len(after) == 1:
        return [(before[0], after[0])], []
    held = {
        row: [(squashed(name[-1:]), value) for name, value in row.steady()]
        for row in (*before, *after)
    }
    cells = {c for row in before for c in held[row]} & {c for row in after for c in held[row]}
    values = {v for row in before for _, v in held[row]} & {v for r in after for _, v in held[r]}
    partners: dict[Row, Row] = {}

    def unpaired() -> tuple[list[Row], list[Row]]:
        taken = set(partners.values())
        return [r for r in before if r not in partners], [r for r in after if r not in taken]

    def by_value(row: Row) -> tuple[str, ...]:
        return tuple(sorted(value for _, value in held[row] if value in values))

    def by_name(row: Row) -> tuple[tuple[str, str], ...]:
        return tuple(sorted(cell for cell in held[row] if cell in cells))

    partners |= _equal(
        *unpaired(), lambda row: (by_value(row), by_name(row)) if by_value(row) else ()
    )
    partners |= _equal(*unpaired(), by_value)
    partners |= _alike(*unpaired(), held)
    partners |= _equal(*unpaired(), by_name)
    left, right = unpaired()
    if len(left) != len(right):
        # Only a row with nothing steady to know it by can be any of the rest.
        left = [row for row in left if not held[row]]
    partners |= zip(left, right, strict=False)
    pairs = [(row, partners[row]) for row in before if row in partners]
    return pairs, [row for row in before if row not in partners]


def _equal(before: list[Row], after: list[Row], key: Callable[[Row], Hashable]) -> dict[Row, Row]:
    waiting: dict[Hashable, deque[Row]] = defaultdict(deque)
    for row in after:
        if mark := key(row):
            waiting[mark].append(row)
    return {row: queue.popleft() for row in before if (queue := waiting.get(key(row)))}


def _alike(
    before: list[Row], after: list[Row], held: dict[Row, list[tuple[str, str]]]
) -> dict[Row, Row]:
    """Pairs the rows that share the most rare values. A value under the same name counts more."""
    holders: dict[str, dict[int, set[str]]] = defaultdict(dict)
    for index, row in enumerate(after):
        for name, value in held[row]:
            holders[value].setdefault(index, set()).add(name)
    offers: list[tuple[float, int, int, int]] = []
    for place, row in enumerate(before):
        scores: dict[int, float] = defaultdict(float)
        for name, value in held[row]:
            found = holders.get(value, {})
            if len(found) <= RARE:
                for index, names in found.items():
                    scores[index] += (3 if name in names else 1) / len(found)
        offers += [(-score, abs(place - index), place, index) for index, score in scores.items()]
    partners: dict[Row, Row] = {}
    taken = set()
    for _, _, place, index in sorted(offers):
        if before[place] not in partners and index not in taken:
            partners[before[place]] = after[index]
            taken.add(index)
    return partners
