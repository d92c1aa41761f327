"""Finds the formats in a text, and has each stretch marked in its own."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from assay.cost.fields.field import ROW
from assay.cost.fields.in_json import mark_json, unquoted
from assay.cost.fields.in_outlines import mark_outline, mark_records
from assay.cost.fields.in_prose import Prose
from assay.cost.fields.in_tables import mark_delimited, mark_markdown
from assay.cost.fields.marks import Marks, Piece, Slot
from assay.replies.formats import json_text
from assay.replies.parsed import Parsed, Part, joined
from assay.replies.read import FENCE, read

# A string that may hold JSON. Any other is one value, unless it is all that a reply holds.
QUOTED_JSON = re.compile(r'"(?:\\n| )*+[\[{](?:\\[nrt]|[ \[{])*+\\"')
WRAPPED = re.compile(r'\s*\{\s*"(?:result|content|text)"\s*:\s*"')
ESCAPE = re.compile(r"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|u....|.)")
MOST_QUOTINGS = 3


def marks_of(text: str) -> Marks:
    marks = Marks()
    _mark(marks, text, marks.root, quotings=0)
    return marks


def _read(text: str) -> Parsed:
    """Reads JSON of any depth at once, since marking it takes no recursion."""
    data = json_text.read(text)
    return joined([Part("json", text, data)]) if isinstance(data, dict | list) else read(text)


def _mark(marks: Marks, text: str, top: Slot, quotings: int) -> None:
    parsed = _read(text)
    prose = None
    places = _places(marks, parsed, top)
    start = 0
    for part in parsed.parts:
        fence = FENCE.match(part.source)
        if part.format == "text" or not isinstance(part.data, dict | list):
            prose = prose or Prose(marks, top)
            prose.mark(part.source, start, is_fenced=fence is not None)
            if part.format != "text":
                next(places)
        else:
            place = next(places)
            body = part.source[fence.end() if fence else 0 :].lstrip("\ufeff\r\n")
            before = len(part.source) - len(body)
            marks.add(start, [("", "", "")], [place])
            body = body.rstrip().rpartition("\n")[0] if fence else body
            _mark_data(marks, part, body, start + before, place, quotings)
            if fence:
                marks.add(start + before + len(body) + 1, [("", "", "")], [place])
        start += len(part.source)


def _places(marks: Marks, parsed: Parsed, top: Slot) -> Iterator[Slot]:
    """Yields the place of each part that has data, as `joined` has put them together."""
    if sum(part.format != "text" for part in parsed.parts) == 1:
        yield top
        return
    for step in parsed.data:
        yield marks.below(top, step if isinstance(parsed.data, dict) else ROW)


def _mark_data(marks: Marks, part: Part, text: str, start: int, top: Slot, quotings: int) -> None:
    if part.format in ("jsonl", "records") and isinstance(part.data, list):
        top = marks.below(top, ROW)
    match part.format:
        case "json" | "jsonl":
            first = len(marks.owners)
            pieces = mark_json(marks, text, start, top)
            if quotings < MOST_QUOTINGS and "\\" in text:
                _mark_strings(marks, text, pieces, first, quotings + 1)
        case "csv" | "tsv":
            mark_delimited(marks, text, start, top, list(part.data[0]))
        case "table":
            mark_markdown(marks, text.rstrip(), start, top, part.data)
        case "records":
            mark_records(marks, text.rstrip(), start, top)
        case _:
            mark_outline(marks, text, start, top)


def _mark_strings(marks: Marks, text: str, pieces: list[Piece], first: int, quotings: int) -> None:
    """Marks what the strings of some JSON hold. `first` is the index of its first piece."""
    is_wrapped = len(pieces) == 3 and WRAPPED.match(text) is not None  # as the SDKs wrap a text
    if not is_wrapped and not QUOTED_JSON.search(text):
        return
    opened: dict[Slot, set[str]] = {}
    for index, (_, string, _) in enumerate(pieces, first):
        if not (QUOTED_JSON.match(string) or (is_wrapped and string.startswith('"'))):
            continue
        inner = unquoted(string)
        place, start, known = marks.owners[index], marks.starts[3 * index + 1], len(marks.starts)
        _mark(marks, inner, place, quotings)
        marks.starts[known:] = _as_escaped(marks.starts[known:], string[1:-1], start + 1)
        opened.setdefault(place, set()).add(string)
    for place, strings in opened.items():
        place.values = [value for value in place.values if value not in strings]


def _as_escaped(offsets: list[int], escaped: str, start: int) -> list[int]:
    """Turns offsets in a string's value into offsets in the text that spells it from `start`."""
    extras = list(accumulate((len(each) - 1 for each in ESCAPE.findall(escaped)), initial=start))
    afters = list(accumulate(len(plain) + 1 for plain in ESCAPE.split(escaped)[:-1]))
    return [offset + extras[bisect_right(afters, offset)] for offset in offsets]
