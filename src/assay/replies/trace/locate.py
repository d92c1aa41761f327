"""Finds one value again in another run's reply, where it may differ and be encoded otherwise."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from assay.replies.canonical import canonical
from assay.replies.compare.differences import TEXT
from assay.replies.compare.names import squashed
from assay.replies.parsed import Parsed
from assay.replies.paths import Steps, is_row, leaves, spell
from assay.replies.trace.likeness import is_related, pieces

PROSE = spell(TEXT)  # the path of what is not data
KEY = "(key)"  # the field that holds an entry's key in its map
TOKEN = re.compile(r"[\w-]+={0,2}")
TIME = re.compile(r"\d{4}-\d\d-\d\d")
PREFIX = re.compile(r"[A-Za-z]{2,8}[-_]")
LONG = 16  # two opaque values as long as this are not of one length by chance
ID_WORDS = {"id", "uid", "uuid", "key", "ref", "number", "handle", "slug"}
CURSOR_WORDS = {"cursor", "token", "next", "after", "continuation"}


@dataclass(frozen=True)
class Cell:
    row: Steps
    value: Any


Columns = dict[str, list[Cell]]


@dataclass(frozen=True)
class Place:
    """Where a value stood in a reply."""

    path: str
    row: int = 0
    """Its position among the values of that path."""
    was: Any = None
    """The value, if it is known. It gives the type, and the look of others of its kind."""
    beside: Mapping[str, Any] = field(default_factory=dict)
    """Other fields of its row, which tell the row wherever it now stands."""


def columns_of(parsed: Parsed) -> Columns:
    columns: Columns = {}
    entries = set()
    for steps, value in leaves(parsed.data):
        row: Steps = ()
        for depth, step in enumerate(steps, 1):
            if is_row(step):
                row = steps[:depth]
                if isinstance(step, str) and row not in entries:
                    entries.add(row)
                    columns.setdefault(spell((*row, KEY)), []).append(Cell(row, str(step)))
        columns.setdefault(spell(steps), []).append(Cell(row, value))
    return columns


def places_of(value: Any, parsed: Parsed) -> Iterator[Place]:
    """Yields each place that holds the value."""
    text = canonical(value)
    for place in _places(parsed, value, lambda other: canonical(other) == text):
        yield replace(place, was=value)


def places_like(value: Any, parsed: Parsed) -> Iterator[Place]:
    """Yields each place that holds a value of the same look."""
    return _places(parsed, value, lambda other: looks_like(value, other))


def _places(parsed: Parsed, like: Any, wanted: Callable[[Any], bool]) -> Iterator[Place]:
    columns = columns_of(parsed)
    in_data = set()
    for path, cells in columns.items():
        for row, cell in enumerate(cells):
            if wanted(cell.value):
                in_data.add(canonical(cell.value))
                yield Place(path, row, cell.value, _label(cell, columns) if len(cells) > 1 else {})
    for row, token in enumerate(_tokens_like(like, parsed.source)):
        if token not in in_data and wanted(token):
            yield Place(PROSE, row, token)


def locate(place: Place, copies: Sequence[Parsed]) -> Any:
    """Returns the value that now stands for the one at this place, or None."""
    was = canonical(place.was)
    if is_opaque(was) and any(mentions(copy.source, was) for copy in copies):
        return place.was
    tables = [columns_of(copy) for copy in copies]
    for columns in tables:
        if path := column_for(place, columns):
            return _typed(_pick(place, columns, path), place.was)
    if was and any(mentions(copy.source, was) for copy in copies):
        return place.was
    found = (_in_text(place, copy) for copy in copies)
    return _typed(next(filter(None, found), None), place.was)


def column_for(place: Place, columns: Columns) -> str | None:
    """Returns the path at which the field now is: the same, or one of a like name."""
    if place.path in columns:
        return place.path
    if place.path == PROSE:
        return None
    ranks = {path: _rank(place, path, cells) for path, cells in columns.items()}
    best = max(ranks, key=ranks.__getitem__, default=None)
    return best if best is not None and ranks[best][0] else None


def is_opaque(value: Any) -> bool:
    """Tells whether a value looks like an id or a cursor, which no text holds by chance."""
    text = canonical(value)
    if len(text) < 4 or re.search(r"\s", text) or TIME.match(text):
        return False
    return len(text) >= LONG or re.search(r"\d|[a-z][A-Z]|^[a-f]{6,}$", text) is not None


def looks_like(value: Any, other: Any) -> bool:
    one, two = canonical(value), canonical(other)
    if not (is_opaque(one) and is_opaque(two)):
        return False
    if one.isdigit() and two.isdigit():
        return abs(len(one) - len(two)) <= 1
    return len(one) == len(two) and (len(one) >= LONG or TOKEN.sub("", one) == TOKEN.sub("", two))


def kind_of(name: str) -> set[str] | None:
    """Returns the words that ids go by, or those of cursors, if the name ends with one."""
    last = pieces((name,))[-1:]
    return next((kind for kind in (ID_WORDS, CURSOR_WORDS) if kind.intersection(last)), None)


def _field(path: str) -> Steps:
    return tuple(path.rpartition("[]")[2].strip(".").split("."))


def _rank(place: Place, path: str, cells: list[Cell]) -> tuple[int, bool, int]:
    """Tells how well a column stands in for the place's. A rank that starts with 0 does not."""
    old, new = _field(place.path), _field(path)
    like = any(looks_like(place.was, cell.value) for cell in cells[:10])
    shared = len(set(pieces((place.path,))) & set(pieces((path,))))
    in_rows = "[]" in place.path
    if "[]" in path and not in_rows and len(cells) > 1:
        return 0, like, shared  # a row's id does not stand for that of the whole
    if squashed(old) == squashed(new):
        return 3, like, shared
    if in_rows and ("[]" not in path or len(new) > len(old)):
        return 0, like, shared  # nor does the assignee's id for the issue's
    if is_opaque(place.was) and not like:
        return 0, like, shared
    if squashed(old[-1:]) == squashed(new[-1:]):
        return 2, like, shared
    kind = kind_of(place.path)
    is_akin = is_related(old, new) or (like and kind is not None and kind == kind_of(path))
    return int(is_akin and (like or kind_of(path) in (kind, None))), like, shared


def _pick(place: Place, columns: Columns, path: str) -> Any:
    cells = columns[path]
    if place.was is not None and any(canonical(c.value) == canonical(place.was) for c in cells):
        return place.was
    for name, label in place.beside.items():
        named = [other for other in columns if squashed(_field(other)) == squashed((name,))]
        others = [cell for other in named or columns for cell in columns[other]]
        rows = _rows_with(label, others)
        if named or rows:  # otherwise the label was dropped, and the position must do
            cells = [cell for cell in cells if cell.row in rows]
            return cells[0].value if cells else None
    return cells[place.row].value if -len(cells) <= place.row < len(cells) else None


def _rows_with(label: Any, cells: list[Cell]) -> set[Steps]:
    """Returns the rows that have the label, or else a start of it that was cut short."""
    wanted = canonical(label).casefold()
    texts = [(cell.row, canonical(cell.value).casefold()) for cell in cells]
    starts = [(row, text.rstrip(".… ")) for row, text in texts]
    whole = {row for row, text in texts if text == wanted}
    return whole or {row for row, start in starts if len(start) > 4 and wanted.startswith(start)}


def _label(cell: Cell, columns: Columns) -> dict[str, Any]:
    """Returns a field in words that only this row has, since ids and times vary between runs."""
    for path, cells in columns.items():
        values = [other.value for other in cells]
        for value in (other.value for other in cells if other.row == cell.row):
            is_words = isinstance(value, str) and value[:1].isalpha() and len(value) <= 80
            if is_words and not is_opaque(value) and values.count(value) == 1 < len(values):
                return {".".join(map(str, _field(path))): value}
    return {}


def _in_text(place: Place, parsed: Parsed) -> str | None:
    """Looks among words, and within longer values such as links."""
    if place.path != PROSE and "[]" not in place.path:
        name = "".join(pieces(_field(place.path)[-1:])[-1:])
        after = re.compile(rf"(?i)(?<![a-z]){re.escape(name)}(?: is)?\W{{1,4}}([\w+/-]+=*)")
        if named := [token for token in after.findall(parsed.prose) if is_opaque(token)]:
            return str(named[0])
    if not is_opaque(place.was):
        return None
    for label in map(canonical, place.beside.values()):
        lines = [line for line in parsed.source.splitlines() if mentions(line, label)]
        if len(lines) == 1 and len(tokens := _tokens_like(place.was, lines[0])) == 1:
            return tokens[0]
    # Among data, the only value of the same look may well be another field's.
    tokens = _tokens_like(place.was, parsed.source if place.path == PROSE else parsed.prose)
    return tokens[place.row] if 0 <= place.row < len(tokens) else None


def _tokens_like(value: Any, text: str) -> list[str]:
    tokens = [token for token in dict.fromkeys(TOKEN.findall(text)) if looks_like(value, token)]
    prefix = PREFIX.match(canonical(value))
    return [token for token in tokens if prefix and token.startswith(prefix[0])] or tokens


def mentions(text: str, value: str) -> bool:
    return value in text and bool(re.search(rf"(?<![\w-]){re.escape(value)}(?![\w-])", text))


def _typed(value: Any, was: Any) -> Any:
    """A table's cells are all text, but the tool takes the type that it took before."""
    text = canonical(value)
    if not text:
        return None
    if isinstance(was, int) and re.fullmatch(r"-?\d{1,30}", text):
        return int(text)
    return str(value) if isinstance(was, str) else value
