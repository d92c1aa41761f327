"""Compares the baseline's data with the candidate's, field by field and row by row."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from assay.replies.canonical import canonical
from assay.replies.compare.differences import Found, Item, Kind, spelt
from assay.replies.compare.layouts import KEY
from assay.replies.compare.names import match, squashed, words
from assay.replies.compare.rows import Pair, Row, align
from assay.replies.compare.scalars import ABSENT, Printed, is_empty, is_same, shown, text_of
from assay.replies.compare.varying import Observation, has_shape, is_id
from assay.replies.difference import common_start
from assay.replies.paths import Steps

JOINERS = (", ", ",", "; ", ";", " | ", "|")
MOST_TRIES = 20_000  # of one field's values against another's


class Table:
    """Rows of the baseline that share a path, each with the candidate's row that stands for it."""

    def __init__(
        self,
        pairs: list[Pair],
        found: Found,
        paths: tuple[Steps, Steps] = ((), ()),
        above: "Table | None" = None,
    ) -> None:
        self._pairs = pairs
        self._found = found
        self._path, self._new_path = paths
        self._above = above
        self._before = _fields(row for row, _ in pairs)
        self._after = _fields(row for _, row in pairs)
        self._matches = match(self._before, self._after)
        taken = set(self._matches.values())
        self._new = [name for name, holds in self._after.items() if holds and name not in taken]

    def compare(self) -> None:
        for name, other in self._matches.items():
            if self._before[name] and name != other:
                self._note_move(name, other)
        gone = [name for name, holds in self._before.items() if holds and name not in self._matches]
        if len(gone) * len(self._new) <= MOST_TRIES:
            self._match_by_values(gone)
        for name, other in self._matches.items():
            self._compare_field(name, other)
        kept = _holders(name for name, other in self._matches.items() if self._after[other])
        for name in gone:
            if name not in self._matches and not self._is_hoisted(name):
                self._compare_field(name, None)
                self._note_whole("dropped", self._old_path(name), name, kept)
        self._compare_flags()
        kept = _holders(self._matches.values())
        for name in self._new:
            self._note_new(name)
            self._note_whole("added", self._other_path(name), name, kept)

    def _compare_flags(self) -> None:
        """A field that is always empty, and that only some rows have, marks those rows."""
        for name in (name for name, holds in self._before.items() if not holds):
            marked = [pair for pair in self._pairs if name in pair[0].cells]
            for row, other in marked if len(marked) < len(self._pairs) else []:
                if name not in row.varies and self._matches.get(name) not in other.cells:
                    self._found.add("dropped", self._path + name, Item(_text_at(row, name)))

    def _old_path(self, name: Steps) -> Steps:
        return self._path + name + (0,) * (self._before[name] == "rows")

    def _other_path(self, name: Steps) -> Steps:
        return self._new_path + name + (0,) * (self._after[name] == "rows")

    def _note_move(self, name: Steps, other: Steps) -> None:
        if squashed(name) and squashed(other):
            self._note_name("moved", name, other)
        elif squashed(name) and not self._path:
            self._found.unnamed.append(self._old_path(name))

    def _note_name(self, kind: Kind, name: Steps, other: Steps) -> None:
        path = self._old_path(name)
        values = tuple(_text_at(row, other) for _, row in self._pairs if _held(row, other))
        self._found.add(
            kind, path, Item(spelt(path), spelt(self._other_path(other)), values=values)
        )
        shared = common_start([name[::-1], other[::-1]])
        if 0 < shared < len(name):
            self._found.within[kind, path] = self._path + name[:-shared]

    def _note_whole(self, kind: Kind, path: Steps, name: Steps, kept: set[Steps]) -> None:
        """Notes the outermost object round a field of which the other side has nothing."""
        start = self._path if kind == "dropped" else self._new_path
        if holders := [name[:end] for end in range(1, len(name)) if name[:end] not in kept]:
            self._found.within[kind, path] = start + holders[0]

    def _match_by_values(self, gone: list[Steps]) -> None:
        """Finds what a field is called now. That explains its loss, and does not excuse it."""
        columns = {
            name: [_held(row, name) for _, row in self._pairs] for name in gone and self._new
        }
        for name in gone:
            column = [_held(row, name) for row, _ in self._pairs]
            like = [other for other in self._new if _are_alike(column, columns[other])]
            if like:
                other = min(like, key=lambda each: words(each)[-1:] != words(name)[-1:])
                self._matches[name] = other
                self._new.remove(other)
                if KEY not in (*name, *other):  # the keys of a map have no name to keep
                    self._note_name("renamed", name, other)

    def _is_hoisted(self, name: Steps) -> bool:
        """Tells whether what every row said is now said once, above them."""
        above, own = self._above, words(name)
        if not (above and own and self._before[name] == "value"):
            return False
        cells = [(old.cells.get(name, ABSENT), new.parent or new) for old, new in self._pairs]
        for other in above._new:
            is_named = words(other)[-len(own) :] == own
            if is_named and all(is_same(old, row.cells.get(other, ABSENT)) for old, row in cells):
                above._new.remove(other)
                path = self._old_path(name)
                self._found.add("moved", path, Item(spelt(path), spelt(above._other_path(other))))
                return True
        return False

    def _note_new(self, name: Steps) -> None:
        """A field is an addition, unless it fills a place that the baseline gave as empty."""
        holders = [name[:end] for end in range(1, len(name))]
        for row, other in self._pairs:
            if not (size := len(_held(other, name))) or _is_spare_key(other, name):
                continue
            now = _text_at(other, name)
            empty = [each for each in holders if each in row.cells and each not in row.varies]
            if empty and is_empty(row.cells[empty[0]]):
                item = Item(_text_at(row, empty[0]), f"{spelt(name)}: {now}", size=size)
                self._found.add("changed", self._path + empty[0], item)
            elif KEY in name:
                self._found.add("changed", self._path, Item("a row", f"under {now}"))
            else:
                self._found.add("added", self._other_path(name), Item(after=now, size=size))

    def _compare_field(self, name: Steps, other: Steps | None) -> None:
        """`other` is the candidate's name for the field, if it has one."""
        path, paired = self._path + name, []
        for row, counterpart in self._pairs:
            old = row.cells.get(name, ABSENT)
            new = ABSENT if other is None else counterpart.cells.get(other, ABSENT)
            before = row.lists.get(name, [])
            after = [] if other is None else counterpart.lists.get(other, [])
            if other is None and _is_spare_key(row, name):
                continue
            if not (before or after or name in row.sizes):
                self._found.totals[path] += not is_empty(old)
                self._compare_cell(path, row.varies.get(name, (old,)), new)
            elif is_empty(old) and is_empty(new):
                paired += self._pair_rows((*path, 0), before, after, row.sizes.get(name))
            elif other is not None and not _is_joined(before or after, new if before else old):
                size = len(_held(row, name) | _held(counterpart, other))
                item = Item(_text_at(row, name), _text_at(counterpart, other), size=size)
                self._found.add("changed", self._old_path(name), item)
            elif other is None:
                self._found.add("dropped", path, Item(text_of(old)))
        if other is not None and (repeated := self._repeated_id(name, other)):
            self._found.add(
                "changed", path, Item("one for each row", f"{repeated} in several", True)
            )
        if paired and other is not None:
            paths = (*path, 0), (*self._new_path, *other, 0)
            Table(paired, self._found, paths, self).compare()

    def _repeated_id(self, name: Steps, other: Steps) -> str | None:
        """Finds a value that rows share, in a field that was new in each row of each repeat."""
        if not all(name in row.varies for row, _ in self._pairs):
            return None
        old = [text_of(value) for row, _ in self._pairs for value in row.varies[name]]
        new = Counter(_text_at(row, other) for _, row in self._pairs)
        [(value, count)] = new.most_common(1)
        return value if count > 1 and len(set(old)) == len(old) and all(map(is_id, old)) else None

    def _compare_cell(self, path: Steps, seen: tuple[Any, ...], new: Any) -> None:
        """`seen` has the different values of the baseline's repeats."""
        valued = [value for value in seen if not is_empty(value)]
        if len(valued) > 1 and not is_empty(new) and _has_type_of(new, valued):
            texts = tuple(map(text_of, valued))
            if has_shape(text_of(new), texts):
                self._found.observed.append((path, Observation(seen, texts, text_of(new))))
                return
        if any(is_same(value, new) for value in seen):
            return
        if is_empty(new) and valued:
            self._found.add("dropped", path, Item(text_of(valued[0]), varies=len(seen) > 1))
        else:
            self._found.add("changed", path, Item(*shown(seen[0], new), varies=len(seen) > 1))

    def _pair_rows(
        self, path: Steps, before: list[Row], after: list[Row], sizes: set[int] | None
    ) -> list[Pair]:
        """Pairs the rows of one list, and notes those that went, came or moved."""
        found = self._found
        found.totals[path] += len(before)
        paired, missing = align(before, after)
        is_emptied = not after and 0 not in (sizes or ())
        for row in missing:
            if is_emptied or not row.is_optional:
                found.add("dropped", path, Item(row.sample(), "", row.is_optional, row.size()))
        if sizes and len(sizes) > 1:
            counts = tuple(f"{size} rows" for size in sorted(sizes))
            found.observed.append((path, Observation(sizes, counts, f"{len(after)} rows")))
        elif len(after) not in (sizes or ()):
            known = {row for _, row in paired}
            for row in (row for row in after if row not in known):
                now = f"{len(after)} rows, with {row.sample()}"
                found.add("changed", path, Item(f"{len(before)} rows", now, size=row.size()))
        _compare_order(paired, path, found)
        return paired


def _fields(rows: Iterable[Row]) -> dict[Steps, str]:
    fields: dict[Steps, str] = {}
    for row in rows:
        for name, value in row.cells.items():
            if not fields.get(name):
                fields[name] = "" if all(map(is_empty, row.varies.get(name, (value,)))) else "value"
        fields |= dict.fromkeys(row.lists, "rows")
    return fields


def _holders(names: Iterable[Steps]) -> set[Steps]:
    return {name[:end] for name in names for end in range(len(name))}


def _held(row: Row, name: Steps) -> set[str]:
    if name in row.lists:
        return {value for item in row.lists[name] for _, value in item.steady()}
    return set() if is_empty(value := row.cells.get(name)) else {canonical(value)}


def _is_spare_key(row: Row, name: Steps) -> bool:
    """Tells whether the cell is a map's key that the row also has as a field."""
    return KEY in name and sum(_held(row, name) == _held(row, each) for each in row.cells) > 1


def _text_at(row: Row, name: Steps) -> str:
    rows = row.lists.get(name, [])
    return ", ".join(item.sample() for item in rows) or text_of(row.cells.get(name, ABSENT))


def _are_alike(old: list[set[str]], new: list[set[str]]) -> bool:
    shared = sum(len(one & other) for one, other in zip(old, new, strict=True))
    return shared > sum(map(len, old)) / 2


def _has_type_of(value: Any, seen: list[Any]) -> bool:
    """Tells whether it is not a number that became a string, or the reverse."""
    return any(
        Printed in (type(old), type(value)) or isinstance(old, str) == isinstance(value, str)
        for old in seen
    )


def _is_joined(rows: list[Row], value: Any) -> bool:
    """Tells whether one cell lists the values, as a table has to."""
    if any(row.lists or list(row.cells) != [()] for row in rows):
        return False
    if len(rows) == 1:
        return is_same(rows[0].cells[()], value)
    texts = [text_of(row.cells[()]) for row in rows]
    return isinstance(value, str) and any(value.split(joiner) == texts for joiner in JOINERS)


def _compare_order(paired: list[Pair], path: Steps, found: Found) -> None:
    """Holds to their order the rows that always had it. That of a map's keys says nothing."""
    steady = [(old, new) for old, new in paired if not old.is_moved]
    if len(steady) <= len(paired) / 2 or all((KEY,) in row.cells for row in paired[0]):
        return
    if any(one.place > other.place for (_, one), (_, other) in pairwise(steady)):
        now = sorted(steady, key=lambda pair: pair[1].place)
        for (old, _), (due, new) in zip(steady, now, strict=True):
            if old is not due:
                place = f"row {old.place + 1}: "
                found.add("reordered", path, Item(place + old.sample(), place + new.sample()))
