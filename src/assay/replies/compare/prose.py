"""Compares the baseline's text with the candidate's, line by line."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from assay.replies.compare.differences import TEXT, Found, Item
from assay.replies.compare.lines import GAP, Line, flowed, is_code, lines_of, redecorated
from assay.replies.compare.varying import Observation, has_shape
from assay.replies.difference import common_start

MOST_LINES = 5000  # that differ, past which they are paired by turn: the search is quadratic
MOST_EDITED = 50  # lines that took the place of another number of lines

Pair = tuple[int | None, int | None]


class Prose:
    """The baseline's text, with what its repeats show to vary."""

    def __init__(self, repeats: Sequence[str]) -> None:
        self._is_code = is_code(repeats[0])
        texts = [lines_of(text, self._is_code) for text in repeats]
        self._shuffled = _shuffled(texts)
        self._lines, *others = map(self._settled, texts)
        self._lengths = set(map(len, texts))
        self._seen = [[line.text] for line in self._lines]
        self._optional: set[int] = set()
        for other in others:
            for old, new in _paired(self._lines, other):
                if old is not None and new is None:
                    self._optional.add(old)
                elif old is not None and new is not None and other[new].text not in self._seen[old]:
                    self._seen[old].append(other[new].text)

    def _settled(self, lines: list[Line]) -> list[Line]:
        """Sorts the stretch whose order differs from one repeat to the next."""
        if not self._shuffled:
            return lines
        start, end = self._shuffled[0], max(self._shuffled[0], len(lines) - self._shuffled[1])
        stretch = sorted(lines[start:end], key=lambda line: (_without_digits(line), line.text))
        return [*lines[:start], *stretch, *lines[end:]]

    def compare(self, text: str, found: Found) -> None:
        old, new = self._lines, self._settled(lines_of(text, self._is_code))
        found.totals[TEXT] += len(old)
        may_flow = not self._is_code and _texts(old) != _texts(new)
        if may_flow and _texts(flowed(old)) == _texts(flowed(new)):
            return
        pairs = _paired(old, new)
        both = [(one, other) for one, other in pairs if one is not None and other is not None]
        edited = {one: other for one, other in both if not self._keeps(one, new[other], found)}
        gone = [one for one, other in pairs if other is None and one not in self._optional]
        came = [other for one, other in pairs if one is None and other is not None]
        lost = Counter(old[index].text for index in (*gone, *edited) if index is not None)
        gained = Counter(new[index].text for index in (*came, *edited.values()))
        if lost and not lost - gained:
            _note_order(old, new, found)
            return
        missing = {index for index in gone if index is not None}
        for one, other in list(edited.items()):
            # Where a stretch is cut, the notice in its place is no edit of its first line.
            if one + 1 in missing and not _words(old[one].text) & _words(new[other].text):
                missing.add(one)
                came.append(edited.pop(one))
            else:
                found.add("changed", TEXT, self._item(one, new[other].source))
        host = ""
        for index in sorted(missing):
            if index - 1 not in missing:
                host = new[edited[index - 1]].source if index - 1 in edited else ""
            if old[index].text in gained:
                found.add("reordered", TEXT, self._item(index, "in another place"))
            elif host and old[index].text in host and old[index].text not in old[index - 1].text:
                found.add("changed", TEXT, self._item(index, host))  # joined to the line above
            else:
                found.add("dropped", TEXT, self._item(index, ""))
        came = sorted(index for index in came if new[index].text not in lost)
        both = [(one, other) for one, other in both if one not in missing]
        self._note_new(came, new, [other for _, other in both], found)
        kept = [(old[one], new[other]) for one, other in both if one not in edited]
        for was, now in redecorated(kept):
            found.add("unsure", TEXT, Item(was.indented, now.indented))

    def _item(self, index: int, after: str) -> Item:
        line = self._lines[index]
        return Item(line.source, after, len(self._seen[index]) > 1, len(line.text.split()) or 1)

    def _keeps(self, index: int, line: Line, found: Found) -> bool:
        seen = self._seen[index]
        if len(seen) == 1 or not has_shape(line.text, seen):
            return line.text == seen[0]
        found.observed.append((TEXT, Observation(seen, tuple(seen), line.text)))
        return True

    def _note_new(self, came: list[int], new: list[Line], held: list[int], found: Found) -> None:
        """A new field is an addition, and so is a remark before or after the text.

        Any other line may be a row that does not belong, or change what its neighbours say.
        """
        old = self._lines
        forms = Counter(line.form for line in old)
        labels = {None, *(line.label for line in old)}
        first, last = (held[0], held[-1]) if held else (len(new), -1)
        is_apart = is_under_heading = False
        for index in came:
            line = new[index]
            if not (line.text.strip() or first < index < last):
                continue
            is_like = forms[line.form] > (line.is_sentence and not line.is_marked)
            if is_like and len(self._lengths) > 1 and len(new) <= 2 * max(self._lengths):
                continue  # lines of this kind come and go
            is_row = is_like and not is_under_heading
            if index > last:
                is_apart |= GAP in line.marks
                is_under_heading |= line.is_heading and not is_like
            stands_apart = is_apart if index > last else GAP in new[first].marks
            is_remark = not held or line.is_sentence or line.is_heading or stands_apart
            is_remark &= not (self._is_code and is_code(line.text))
            is_outside = not first < index < last
            is_new_field = line.label not in labels and not self._is_code
            if is_new_field or (is_outside and is_remark and not is_row):
                found.add("added", TEXT, Item(after=line.source, size=len(line.text.split())))
            else:
                now = f"{len(new)} lines, with {line.source}"
                found.add("changed", TEXT, Item(f"{len(old)} lines", now))


def _note_order(old: list[Line], new: list[Line], found: Found) -> None:
    for number, (one, other) in enumerate(zip(old, new, strict=False), 1):
        if one.text != other.text:
            place = f"line {number}: "
            found.add("reordered", TEXT, Item(place + one.source, place + other.source))


def _texts(lines: Sequence[Line]) -> list[str]:
    return [line.text for line in lines]


def _without_digits(line: Line) -> str:
    return re.sub(r"\d+", "", line.text)


def _shuffled(texts: list[list[Line]]) -> tuple[int, int] | None:
    """Returns how many lines stand before and after the stretch that repeats put in any order."""
    for repeats in (list(map(_texts, texts)), [list(map(_without_digits, t)) for t in texts]):
        first, *others = repeats
        are_alike = all(sorted(other) == sorted(first) for other in others)
        if are_alike and any(other != first for other in others):
            return common_start(repeats), common_start([each[::-1] for each in repeats])
    return None


def _paired(old: list[Line], new: list[Line]) -> list[Pair]:
    """Pairs lines in order: equal ones, and then those that took each other's place."""
    before, after = _texts(old), _texts(new)
    start = common_start([before, after])
    end = common_start([before[start:][::-1], after[start:][::-1]])
    left, right = range(start, len(before) - end), range(start, len(after) - end)
    blocks = [(left, right)]
    if max(len(left), len(right)) <= MOST_LINES:
        matcher = SequenceMatcher(None, before[start : left.stop], after[start : right.stop])
        blocks = [(left[a:b], right[c:d]) for _, a, b, c, d in matcher.get_opcodes()]
    ending = range(left.stop, len(before)), range(right.stop, len(after))
    blocks = [(range(start), range(start)), *blocks, ending]
    return [pair for block in blocks for pair in _edits(before, after, *block)]


def _edits(before: list[str], after: list[str], left: range, right: range) -> Iterator[Pair]:
    if len(left) != len(right) and max(len(left), len(right)) <= MOST_EDITED:
        for i, one in enumerate(left):
            for j, other in enumerate(right):
                if _are_alike(before[one], after[other]):
                    yield from _edits(before, after, left[:i], right[:j])
                    yield one, other
                    yield from _edits(before, after, left[i + 1 :], right[j + 1 :])
                    return
    yield from zip(left, right, strict=False)
    yield from ((one, None) for one in left[len(right) :])
    yield from ((None, other) for other in right[len(left) :])


def _are_alike(one: str, other: str) -> bool:
    old, new = _words(one), _words(other)
    return len(old & new) > len(old | new) / 2 or (bool(old) and other.startswith(f"{one} "))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", text))
