"""Compares the baseline's data with the candidate's, row by row and then by words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from assay.replies.compare.differences import Losses
from assay.replies.compare.fields import FLAGS, columns_of, match_fields, match_lists
from assay.replies.compare.layouts import KEY
from assay.replies.compare.names import is_foreign, is_opposed, is_related, pieces, squashed
from assay.replies.compare.order import compare_order
from assay.replies.compare.rows import Pair, Row, align
from assay.replies.compare.volatile import Noise, steady_words
from assay.replies.compare.words import folded, take
from assay.replies.parsed import Format
from assay.replies.paths import Steps, spell

# What a table may print in an empty cell.
BLANKS = {"", "-", "--", "\u2013", "\u2014", "none", "n/a", "nil", "~", "(none)"}
IN_TEXT = (
    "Some values are now inside text. Their words are there, "
    "but words alone cannot tell whether each still belongs to the same thing."
)
RENAMED = "Some values are now under an unrelated name, which may mean something else."
MOST_HOISTED = 200


@dataclass
class DataComparison:
    """Call `pair_up`, and then `seek` for the values that had no counterpart."""

    noise: Noise
    losses: Losses
    formats: tuple[Format, Format]
    is_ordered: bool
    claimed: dict[Row, set[Steps]] = field(default_factory=dict)
    """The fields and lists of each of the candidate's rows that stand for the baseline's."""
    stray_cells: list[tuple[Steps, Steps, list[Pair]]] = field(default_factory=list)
    stray_lists: list[tuple[Steps, Steps, list[Pair]]] = field(default_factory=list)
    pools: dict[Row, Counter[str]] = field(default_factory=dict)
    names: dict[Row, set[str]] = field(default_factory=dict)

    def pair_up(self, pairs: list[Pair], path: Steps = ()) -> None:
        before, after = columns_of(row for row, _ in pairs), columns_of(row for _, row in pairs)
        fields = match_fields(pairs, before, after, self.noise.holds)
        lists = match_lists(pairs)
        claimed = {other for name, other in fields.items() if before[name] or name == other}
        claimed |= {other for other in lists.values() if other is not None}
        self.claimed |= {row: claimed for _, row in pairs}
        for name, column in before.items():
            self.losses.totals[path + name] += len(column)
            if column and name != fields.get(name, name) and is_opposed(name, fields[name]):
                for value in column.values():
                    was, now = (f"{spell(key)}: {value}" for key in (name, fields[name]))
                    self.losses.add(path + name, was, now, "")
            elif name in fields and (after[fields[name]] or not column):
                if column and is_foreign(name, fields[name]):
                    self.losses.doubt(RENAMED)
                for index in column | after[fields[name]]:
                    self._compare_cell(*pairs[index], path, name, fields[name])
            elif column:
                self.stray_cells.append((path, name, [pairs[index] for index in column]))
        holders: dict[Steps, list[Pair]] = defaultdict(list)
        for pair in pairs:
            for name in pair[0].lists:
                holders[name].append(pair)
            for name, rows in pair[1].lists.items():
                if pair[0].cells.get(name) == "" and (name or path or self.formats[0] != "text"):
                    self._pair_rows(pair[0], name, rows, (*path, *name, 0))
        for name, other in lists.items():
            below = (*path, *name, 0)
            self.losses.totals[below] += sum(len(row.lists[name]) for row, _ in holders[name])
            if other is None:
                claimed.discard(name)
                self.stray_lists.append((below, name, holders[name]))
                continue
            paired: list[Pair] = []
            for row, counterpart in holders[name]:
                paired += self._pair_rows(row, name, counterpart.lists.get(other, []), below)
            self.pair_up(paired, below)
        if len(pairs) == 1:
            self._compare_columns(*pairs[0], path, lists)

    def _pair_rows(self, holder: Row, name: Steps, after: list[Row], path: Steps) -> list[Pair]:
        """Pairs the rows of one list, and notes those that went, came or moved."""
        before = holder.lists.get(name, [])
        paired, missing = align(before, after)
        self._drop_rows(path, missing)
        sizes = {len(row.lists.get(name, ())) for row in (holder, *holder.repeats)}
        if not after:
            self._drop_varying_list(holder, name, path)
        if len(sizes) == 1 and len(after) > len(before):
            known = {row for _, row in paired}
            if added := [row for row in after if row not in known and row.values()]:
                now = f"{len(after)} rows, with {added[0].sample()}"
                self.losses.add(path, f"{len(before)} rows", now, "")
        if not any(row.is_moved for row in before):
            compare_order(paired, path, self.is_ordered and path.count(0) == 1, self.losses)
        return paired

    def _compare_cell(self, row: Row, other: Row, path: Steps, name: Steps, match: Steps) -> None:
        before, after = row.cells.get(name), other.cells.get(match, "")
        if before is None:
            return
        if self.noise.holds(row, name, after):
            is_retyped = (name in row.typed) != (match in other.typed) and KEY not in name + match
            if is_retyped and before and after and self.formats == ("json", "json"):
                was, now = (before, f'"{after}"') if name in row.typed else (f'"{before}"', after)
                self.losses.add(path + name, was, now, "")
            return
        if not before and name in row.varies:
            return
        if self.formats[0] != self.formats[1] and _is_printed_as(before, after):
            return
        self.losses.add(path + name, before, after or None)

    def _compare_columns(
        self, row: Row, other: Row, path: Steps, lists: dict[Steps, Steps | None]
    ) -> None:
        """Notices one column sorted alone: each list keeps its values, but the rows do not."""
        tables: dict[int, list[tuple[Steps, list[str], list[str]]]] = defaultdict(list)
        for name, match in lists.items():
            if match is None or any(item.varies for item in row.lists[name]):
                continue
            old, new = _scalars(row.lists[name]), _scalars(other.lists[match])
            if len(old) > 2 and sorted(old) == sorted(new):
                tables[len(old)].append((name, old, new))
        for (_, *first), *others in tables.values():
            for name, old, new in others:
                rows = [
                    Counter(zip(*both, strict=True)) for both in zip(first, (old, new), strict=True)
                ]
                moved = zip(
                    (rows[0] - rows[1]).elements(), (rows[1] - rows[0]).elements(), strict=True
                )
                for before, after in moved:
                    self.losses.add((*path, *name, 0), ", ".join(before), ", ".join(after))

    def _drop_rows(self, path: Steps, rows: list[Row]) -> None:
        for row in rows:
            if not row.is_optional and (values := row.values()):
                self.losses.add(path, row.sample(), None, *values)

    def _drop_varying_list(self, holder: Row, name: Steps, path: Steps) -> None:
        """Notes the loss of a list that every repeat has, though no one row is in them all."""
        rows = holder.lists[name]
        if all(row.is_optional for row in rows) and all(name in r.lists for r in holder.repeats):
            self.losses.add(path, rows[0].sample())

    def spare_words(self, row: Row) -> Counter[str]:
        """Counts the words of a candidate's row that stand for nothing in the baseline so far."""
        if row not in self.pools:
            self.pools[row] = Counter(w for _, value in self._spare(row) for w in folded(value))
        return self.pools[row]

    def _spare(self, row: Row) -> Iterator[tuple[Steps, str]]:
        claimed = self.claimed[row]
        for name, value in row.cells.items():
            # A new flag that happens to equal a dropped one does not keep it.
            if name not in claimed and value not in FLAGS:
                yield name, value
        for name, rows in row.lists.items():
            if name not in claimed:
                yield from ((name, value) for item in rows for _, value in item.steady())

    def seek(self, prose: Counter[str]) -> None:
        """Looks for each stray value among the new words of its own row, and then in the prose."""
        said = set(+prose)
        for path, name, pairs in self.stray_lists:
            for row, _ in pairs:
                self._drop_varying_list(row, name, path)
            self._seek_rows(path, name, pairs, prose, said)
        # Fields that the prose names come first, so that the blame falls on one that it does not.
        for path, name, pairs in sorted(self.stray_cells, key=lambda s: not _is_named(s[1], said)):
            pairs = [(row, other) for row, other in pairs if not self._is_hoisted(row, name, other)]
            lost = [row for row, other in pairs if not self._find(row, name, other, name, prose)]
            # The few that were found are there by chance.
            for row in [row for row, _ in pairs] if len(lost) > len(pairs) / 2 else lost:
                self.losses.add(path + name, row.cells[name])

    def _seek_rows(
        self, path: Steps, name: Steps, pairs: list[Pair], prose: Counter[str], said: set[str]
    ) -> None:
        rows = [(item, other) for row, other in pairs for item in row.lists[name]]
        cells: dict[Steps, list[tuple[Row, Row, Steps, Row]]] = defaultdict(list)
        for item, other in rows:
            for place, part in item.walk(path):
                for key, value in part.cells.items():
                    if value and not part.is_optional:
                        cells[place + key].append((item, part, key, other))
        shared = Counter(part.cells[key] for column in cells.values() for _, part, key, _ in column)
        places = sorted(cells, key=lambda place: not _is_named(place, said))
        found: dict[Row, list[bool]] = defaultdict(list)
        gone: dict[Row, None] = {}
        lost = []
        # A row's own values tell whether it is there. One that is gone takes no other row's words.
        for wants_own in (True, False):
            for place in places:
                for item, part, key, other in cells[place]:
                    is_own = shared[part.cells[key]] == 1 and len(part.cells[key]) > 2
                    if is_own == wants_own and item not in gone:
                        found[item].append(self._find(part, key, other, name, prose))
                        if not found[item][-1]:
                            lost.append((item, place, part.cells[key]))
            gone = {item: None for item in found if not any(found[item])}
        self.losses.totals.update({place: len(cells[place]) for place in places if place != path})
        self._drop_rows(path, list(gone))
        for item, place, value in lost:
            if item not in gone:
                self.losses.add(place, value)

    def _find(self, row: Row, name: Steps, other: Row, under: Steps, prose: Counter[str]) -> bool:
        seen = row.varies.get(name)
        if seen and "" in seen:
            return True
        value = row.cells[name]
        wanted = list(steady_words(map(folded, seen)).elements()) if seen else folded(value)
        if not wanted:
            # Nothing marks the value out, so only its field's name can show that it is there.
            is_found = _is_named(name, prose)
        elif take(self.spare_words(other), wanted):
            if squashed(under) in self._names(other):
                return True
            is_found = True
        else:
            is_found = take(prose, wanted)
        if is_found:
            self.losses.in_text += 1
            self.losses.doubt(IN_TEXT)
        return is_found

    def _names(self, row: Row) -> set[str]:
        if row not in self.names:
            self.names[row] = {squashed(name) for name in (*row.cells, *row.lists)}
        return self.names[row]

    def _is_hoisted(self, row: Row, name: Steps, other: Row) -> bool:
        """Tells whether a value that the rows share is now said once, above them."""
        above = other.parent
        while above and len(above.cells) <= MOST_HOISTED:
            for key, value in above.cells.items():
                is_new = key not in self.claimed[above]
                if is_new and value == row.cells[name] and is_related(name, key):
                    return True
            above = above.parent
        return False


def _is_named(name: Steps, said: set[str] | Counter[str]) -> bool:
    last = pieces(name[-1:])
    return any(word in said for word in (*last[:1], "_".join(last), "".join(last)))


def _scalars(rows: list[Row]) -> list[str]:
    return [row.cells[()] for row in rows if () in row.cells]


def _is_printed_as(value: str, cell: str) -> bool:
    """Allows for what a table does to a value: it fills a blank, pads decimals and joins lines."""
    if not value and cell.lower() in BLANKS:
        return True
    if re.fullmatch(r"-?\d+\.\d*0", cell) and cell.rstrip("0").removesuffix(".") == value:
        return True
    return value.replace("<br>", " ").split() == cell.replace("<br>", " ").split()
