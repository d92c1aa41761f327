"""The pieces of formats that have a field to a line: YAML, TOON and Markdown's records."""

import json
import re

from assay.cost.fields.field import ROW
from assay.cost.fields.in_json import STRING, mark_json, unquoted
from assay.cost.fields.in_tables import cells_of, mark_cells
from assay.cost.fields.marks import Marks, Piece, Slot
from assay.replies.formats.json_text import OPENING
from assay.replies.formats.markdown import FIELD

LINE = re.compile(
    r"(?!\Z)(?P<indent> *+)(?P<dashes>(?:-(?: ++|(?=\r?$)))*+)"
    rf"(?:(?P<key>{STRING}|'[^'\n]*+'|(?:[^\s:\"'\[{{](?:[^:\[\n]++|:(?=\S))*+)?)"
    r"(?P<array>\[\d+:?(?P<delimiter>[|\t]?)\](?P<columns>\{.*\})?)?:(?: ++|(?=\r?$)))?"
    r"(?P<value>[^\r\n]*+)(?P<end>[\r\n]*+)",
    re.MULTILINE,
)
COLUMN = re.compile(rf"({STRING}|[^{{}},|\t]+)(\{{?)|\}}")
JSON_OPENING = re.compile(OPENING)
ANCHOR = re.compile(r"&\S+")


def mark_outline(marks: Marks, text: str, start: int, top: Slot) -> None:
    """Marks YAML or TOON, in which a line belongs to the last that is indented less."""
    if "\n---" in text:  # several documents
        top = marks.below(top, ROW)
    holders = [(-1, top)]
    position = 0
    while line := LINE.match(text, position):
        indent, dashes, key, array, delimiter, columns, value, end = line.groups()
        column = len(indent)
        # Levels are twice the column, since a list's dash may stand right under its key.
        while holders[-1][0] >= 2 * column + bool(dashes):
            holders.pop()
        place = holders[-1][1]
        if dashes:
            for _ in range(dashes.count("-")):
                place = marks.below(place, ROW)
                holders.append((2 * column + 1, place))
                column += 2
            column = len(indent) + len(dashes)
        if key:
            place = marks.below(place, unquoted(key).strip("'"))
            holders.append((2 * column, place))
        head = text[position : line.start("value")]
        after = line.end()
        if array and (columns or value):
            after = _end_of_block(text, after, column) if columns else after
            marks.add(start + position, [(head, "", "")], [place])
            first = line.end() if columns else line.start("value")
            cells = cells_of(text[first:after], delimiter or ",", STRING)
            mark_cells(marks, cells, start + first, _columns(marks, place, columns))
        elif stop := _end_of_json(text, line.start("value")):
            marks.add(start + position, [(head, "", "")], [place])
            mark_json(marks, text[line.start("value") : stop], start + line.start("value"), place)
            after = max(after, text.find("\n", stop) + 1 or len(text))
        else:
            is_scalar = bool(value) and (key or dashes) and not ANCHOR.fullmatch(value)
            if is_scalar and text.startswith(" " * (column + bool(key)), after):
                after = _end_of_block(text, after, column - (not key))
                value, end = text[line.start("value") : after], ""
            place.values.append(value.strip("'"))
            marks.add(start + position, [(head, value, end)], [place])
        position = after


def _end_of_json(text: str, position: int) -> int | None:
    if not JSON_OPENING.match(text, position):  # a failure takes time for all the text before it
        return None
    try:
        return json.JSONDecoder().raw_decode(text, position)[1]
    except (ValueError, RecursionError):
        return None


def _end_of_block(text: str, position: int, column: int) -> int:
    """Returns the end of the lines that are indented past a column."""
    outdented = re.compile(rf"^ {{0,{column}}}[^ \r\n]", re.MULTILINE).search(text, position)
    return outdented.start() if outdented else len(text)


def _columns(marks: Marks, table: Slot, header: str | None) -> list[Slot]:
    """Reads a header of TOON, such as `{id,user{name,mail}}`."""
    groups = [marks.below(table, ROW)]
    columns: list[Slot] = []
    for name, opens in COLUMN.findall(header[1:-1] if header else ""):
        if name:
            (groups if opens else columns).append(marks.below(groups[-1], unquoted(name)))
        elif len(groups) > 1:
            groups.pop()
    return columns or groups[:1]


def mark_records(marks: Marks, text: str, start: int, record: Slot) -> None:
    pieces: list[Piece] = []
    owners = []
    for line in text.split("\n"):
        place, value = record, ""
        if field := FIELD.fullmatch(line.rstrip()):
            place, value = marks.below(record, field[2] or field[3]), field[4] or ""
        head = line.rstrip().removesuffix(value)
        pieces.append((head, value, line[len(head) + len(value) :] + "\n"))
        owners.append(place)
        place.values.append(value)
    marks.add(start, pieces, owners)
