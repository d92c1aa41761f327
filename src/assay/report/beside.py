"""Sets two texts side by side, and marks where they differ."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne

from assay.base.secrets import PAST_THE_CUT, masked
from assay.base.words import plural
from assay.replies.formats import json_text
from assay.report.parts import Beside, Equal, LinePair, Marked, Omitted

# Matching takes quadratic time, so it is given a window that opens at the first difference.
MOST_CHARACTERS = 100_000
MOST_LINES = 1_000
MOST_WORDS = 1_500  # of a stretch of changed lines. In a longer one, whole lines are marked
MOST_ROWS = 200
LONGEST_PIECE = 1_000  # characters
LONGEST_EQUAL = 4_000  # characters of a folded stretch
CONTEXT = 3  # lines
DEEPEST = 20  # indentation
ALIKE = 0.4  # below this share of common text, marks on words would be noise

JSON_SIGN = re.compile(r'"(?:[^"\\]++|\\.)*+"|\{\s*+\}|\[\s*+\]|[\[\]{},:]|\s++')
WORD = re.compile(r"\w+|[^\S\n]+|.", re.DOTALL)
ESCAPE = re.compile(r"\\.")


def beside(before: str, after: str, whole: bool = False) -> Beside:
    """Unless it is to be `whole`, it keeps to the limits above, and says what it left out."""
    are_json = [isinstance(json_text.read(text), dict | list) for text in (before, after)]
    texts = [_laid_out(t) if it else t for t, it in zip((before, after), are_json, strict=True)]
    notes = []
    if before != after and texts[0] == texts[1]:
        notes.append("Only the spacing of the JSON differs.")
    shown, skipped, is_cut = (list(map(masked, texts)), 0, False) if whole else _window(texts)
    if texts[0] != texts[1] and shown[0] == shown[1]:
        notes.append("What differs is masked, as it looks like a secret.")
    old, new = (_lines(text, it) for text, it in zip(shown, are_json, strict=True))
    rows: list[LinePair | Equal] = []
    for row in _rows(old, new, all(are_json), is_cut, whole):
        if row is None or (len(rows) >= MOST_ROWS and not whole):
            notes.append("The rest is left out here, and may differ too.")
            break
        rows.append(row)
    if skipped:
        notes.insert(0, "The start is the same on both sides, and is left out here.")
    return Beside(rows, " ".join(notes))


def _laid_out(text: str) -> str:
    """Gives each value of some JSON a line. Parsing it would respell numbers and escapes."""
    depth = 0

    def spaced(found: re.Match[str]) -> str:
        nonlocal depth
        sign = found[0]
        if sign == ":":
            return ": "
        if sign not in ("{", "[", ",", "]", "}"):
            return sign if sign[0] == '"' else "".join(sign.split())
        depth += (sign in "{[") - (sign in "]}")
        line = "\n" + "  " * min(depth, DEEPEST)
        return line + sign if sign in "]}" else sign + line

    return JSON_SIGN.sub(spaced, text)


def _window(texts: Sequence[str]) -> tuple[list[str], int, bool]:
    """Returns the masked stretches, where they start, and whether a text goes on after them.

    More is masked than is kept, at both ends, since half a secret is not found.
    """
    is_long = max(map(len, texts)) > MOST_CHARACTERS
    start = max(0, _shared(*texts) - 2 * PAST_THE_CUT) if is_long else 0
    end = start + MOST_CHARACTERS
    shown = [masked(text[start : end + PAST_THE_CUT]) for text in texts]
    lead = min(PAST_THE_CUT, _shared(*shown)) if start else 0
    cuts = [len(text) > end + PAST_THE_CUT for text in texts]
    kept = [it[lead : -PAST_THE_CUT if cut else None] for it, cut in zip(shown, cuts, strict=True)]
    return kept, start, any(cuts)


def _shared(a: Sequence[str], b: Sequence[str]) -> int:
    """Returns the length of the start that they share."""
    return next(compress(count(), map(ne, a, b)), min(len(a), len(b)))


def _lines(text: str, is_json: bool) -> list[str]:
    if is_json:  # a string may hold a whole document
        text = ESCAPE.sub(lambda found: found[0] + "\n" * (found[0] == r"\n"), text)
    return text.split("\n") if text else []


def _rows(
    old: list[str], new: list[str], is_json: bool, is_cut: bool, whole: bool
) -> Iterator[LinePair | Equal | None]:
    """Ends with None if it did not reach the end of both."""
    # A comma only tells whether another value follows.
    a, b = ([line.removesuffix(",") for line in side] if is_json else side for side in (old, new))
    start = _shared(a, b)
    end = None if whole else start + MOST_LINES
    is_cut |= end is not None and max(len(a), len(b)) > end
    edits = [
        (tag == "equal", slice(i + start, j + start), slice(k + start, m + start))
        for tag, i, j, k, m in SequenceMatcher(None, a[start:end], b[start:end]).get_opcodes()
    ]
    if start:
        edits.insert(0, (True, slice(start), slice(start)))
    if is_cut and len(edits) > 2 and not edits[-1][0]:
        edits.pop()  # its counterpart may lie past the cut
    for at, (is_equal, left, right) in enumerate(edits):
        if is_equal:
            yield from _equal(old[left], new[right], at > 0, at < len(edits) - 1, whole)
        else:
            marked = _marked("\n".join(old[left]), "\n".join(new[right]))
            sides = (
                _by_line(pieces, whole) if lines else []
                for pieces, lines in zip(marked, (old[left], new[right]), strict=True)
            )
            yield from _aligned(*map(deque, sides))
    if is_cut:
        yield None


def _aligned(old: deque[list[str]], new: deque[list[str]]) -> Iterator[LinePair]:
    """A line that is wholly new or gone does not take the place beside one that was edited."""

    def is_edited(line: list[str]) -> bool:
        return any(type(piece) is str and piece.strip() for piece in line)

    while old and new:
        was, now = is_edited(old[0]), is_edited(new[0])
        if len(old) == len(new):
            was = now
        yield LinePair(old.popleft() if was <= now else None, new.popleft() if now <= was else None)
    yield from (LinePair(line, None) for line in old)
    yield from (LinePair(None, line) for line in new)


def _equal(
    old: list[str], new: list[str], follows: bool, precedes: bool, whole: bool
) -> Iterator[LinePair | Equal]:
    """Folds all but the lines next to a difference."""

    def shown(lines: slice) -> Iterator[LinePair]:
        for left, right in zip(old[lines], new[lines], strict=True):
            yield LinePair(_short(left, whole), _short(right, whole), is_same=True)

    first, last = CONTEXT * follows, len(old) - CONTEXT * precedes
    if whole or last - first <= CONTEXT:
        yield from shown(slice(None))
        return
    yield from shown(slice(first))
    yield Equal(last - first, _short("\n".join(new[first:last]), whole, LONGEST_EQUAL))
    yield from shown(slice(last, None))


def _marked(old: str, new: str) -> tuple[list[str], list[str]]:
    """Returns the pieces of each text. The words that the other lacks are `Marked`."""
    a, b = WORD.findall(old), WORD.findall(new)
    head = _shared(a, b)
    tail = _shared(a[head:][::-1], b[head:][::-1])
    x, y = a[head : len(a) - tail], b[head : len(b) - tail]
    runs = [(True, a[:head], b[:head])]
    if max(len(x), len(y)) > MOST_WORDS:
        runs.append((False, x, y))
    else:
        edits = SequenceMatcher(None, x, y).get_opcodes()
        runs += [(tag == "equal", x[i:j], y[k:m]) for tag, i, j, k, m in edits]
    runs.append((True, a[len(a) - tail :], b[len(b) - tail :]))
    common = sum(len("".join(left).strip()) for is_equal, left, _ in runs if is_equal)
    if not common or common < ALIKE * min(len(old.strip()), len(new.strip())):
        return [old], [new]
    return (
        [(str if is_equal else Marked)("".join(left)) for is_equal, left, _ in runs],
        [(str if is_equal else Marked)("".join(right)) for is_equal, _, right in runs],
    )


def _by_line(pieces: Sequence[str], whole: bool) -> list[list[str]]:
    lines: list[list[str]] = [[]]
    for piece in pieces:
        for at, text in enumerate(piece.split("\n")):
            if at:
                lines.append([])
            lines[-1] += _short(type(piece)(text), whole) if text else []
    return lines


def _short(piece: str, whole: bool, most: int = LONGEST_PIECE) -> list[str]:
    if whole or len(piece) <= most * 1.2:
        return [piece]
    note = Omitted(f" … {plural(len(piece) - most, 'character')} left out … ")
    return [type(piece)(piece[: most // 2]), note, type(piece)(piece[-most // 2 :])]
