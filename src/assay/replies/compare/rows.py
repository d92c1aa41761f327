"""Data as rows of named cells, and which row of one reply is which row of another."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from assay.base.secrets import MASKED, is_credential
from assay.replies.canonical import canonical
from assay.replies.compare.layouts import plain
from assay.replies.compare.names import squashed
from assay.replies.compare.scalars import ABSENT, Printed, is_empty, is_same, text_of
from assay.replies.formats import json_text
from assay.replies.formats.common import DEEPEST
from assay.replies.paths import Steps, spell

# A value that more rows share says too little about which is which, and would cost quadratic time.
RARE = 8


@dataclass(eq=False, slots=True)
class Row:
    """A record. Nested records are flattened into its cells, and nested lists hold more rows."""

    parent: "Row | None" = None
    place: int = 0
    """The row's index in its list."""
    cells: dict[Steps, Any] = field(default_factory=dict)
    lists: dict[Steps, list["Row"]] = field(default_factory=dict)
    varies: dict[Steps, tuple[Any, ...]] = field(default_factory=dict)
    """For each cell that the baseline's repeats disagree on, all that they put in it."""
    sizes: dict[Steps, set[int]] = field(default_factory=dict)
    """The lengths of each list in the baseline's repeats, if some rows come and go."""
    is_optional: bool = False
    """Whether some repeat of the baseline lacks the row."""
    is_moved: bool = False
    """Whether some repeat of the baseline has the row in another place."""

    def sample(self) -> str:
        cells = (cell for row in self.walk() for cell in row.cells.items() if not is_empty(cell[1]))
        texts = [(spell(name), text_of(value)) for name, value in cells]
        # A value is known for a secret by its name, which the sample leaves out.
        return ", ".join(MASKED if is_credential(*each) else each[1] for each in texts) or "(empty)"

    def size(self) -> int:
        return sum(len(row.cells) for row in self.walk()) or 1

    def places(self) -> set[Steps]:
        """Returns the path of each cell here and below, with -1 for a list."""
        lists = ((name, row) for name, rows in self.lists.items() for row in rows)
        return {
            *self.cells,
            *((*name, -1, *place) for name, row in lists for place in row.places()),
        }

    def walk(self) -> Iterator["Row"]:
        yield self
        for rows in self.lists.values():
            for row in rows:
                yield from row.walk()

    def steady(self) -> list[tuple[str, str]]:
        """Lists the cells here and below that have a value, and the same one in each repeat."""
        return [
            (squashed(name[-1:]), canonical(value))
            for row in self.walk()
            for name, value in row.cells.items()
            if not is_empty(value) and name not in row.varies
        ]


Pair = tuple[Row, Row]
Layout = Callable[[Any, Steps], Any]


def row_of(data: Any, layout: Layout = plain, has_types: bool = True) -> Row:
    """Turns data into a row. The layout is asked how to read each list and mapping."""

    def fill(row: Row, name: Steps, value: Any, path: Steps, has_types: bool) -> Row:
        is_json = isinstance(value, str) and value.lstrip().startswith(("{", "["))
        if is_json and (quoted := json_text.read(value)) is not None:
            value, has_types = quoted, True
        if not has_types and isinstance(value, str | int | float):
            row.cells[name] = Printed(value if isinstance(value, str) else canonical(value))
        elif not value or not isinstance(value, dict | list):
            row.cells[name] = value
        elif len(path) >= DEEPEST:
            row.cells[name] = canonical(value)
        elif isinstance(value := layout(value, path), list):
            row.lists[name] = [
                fill(Row(row, place), (), item, (*path, 0), has_types)
                for place, item in enumerate(value)
            ]
        else:
            for key, item in value.items():
                steps = key if isinstance(key, tuple) else (key,)
                fill(row, name + steps, item, path + steps, has_types)
        return row

    return Row() if data is None else fill(Row(), (), data, (), has_types)


def mark(row: Row, repeat: Row) -> None:
    """Notes in a row of the baseline what the same row of another repeat has otherwise."""
    for name in row.cells | repeat.cells:
        if name in row.lists or name in repeat.lists:
            continue
        seen = row.varies.get(name, (row.cells.setdefault(name, ABSENT),))
        again = repeat.cells.get(name, ABSENT)
        if not any(is_same(value, again) for value in seen):
            row.varies[name] = (*seen, again)
    for name in row.lists | repeat.lists:
        rows, others = row.lists.get(name, []), repeat.lists.get(name, [])
        paired, missing = align(rows, others)
        if missing or len(others) != len(rows):
            row.sizes.setdefault(name, {len(rows)}).add(len(others))
        for item in missing:
            item.is_optional = True
        for (item, other), place in zip(paired, sorted(o.place for _, o in paired), strict=True):
            item.is_moved |= other.place != place
            mark(item, other)


def align(before: Sequence[Row], after: Sequence[Row]) -> tuple[list[Pair], list[Row]]:
    """Pairs rows by what they hold, in any order. Also returns the rows that `after` lacks."""
    if len(before) == len(after) == 1:
        return [(before[0], after[0])], []
    held = {row: row.steady() for row in (*before, *after)}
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
    """Of several equal rows, takes the first that keeps the order, so that none seems to move."""
    waiting: dict[Hashable, list[Row]] = defaultdict(list)
    for row in after:
        waiting[key(row)].append(row)
    keys = {row: key(row) for row in before}
    left = Counter(keys.values())
    partners: dict[Row, Row] = {}
    last = -1
    for row, mark in keys.items():
        left[mark] -= 1
        if mark and (queue := waiting[mark]):
            index = bisect(queue, last, key=lambda other: other.place)
            if left[mark] >= len(queue) and not _is_next(queue, index, after, last):
                continue  # there are more here than there, and this is one that went
            partners[row] = queue.pop(min(index, len(queue) - 1))
            last = partners[row].place
    return partners


def _is_next(queue: list[Row], index: int, after: list[Row], last: int) -> bool:
    following = bisect(after, last, key=lambda other: other.place)
    return index < len(queue) and queue[index] is after[following]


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
