"""The pieces of a table: its cells, by column."""

import re
from functools import cache
from itertools import cycle, islice
from typing import Any

from assay.cost.fields.field import ROW
from assay.cost.fields.marks import Marks, Piece, Slot

CSV_STRING = r'"(?:[^"]++|"")*+"'
MARKDOWN_CELL = re.compile(
    r"(?!\Z)([^\S\n]*+\|?+[^\S\n]*+)((?:[^\S\n]*+(?:[^|\\\s]++|\\.?)++)*+)"
    r"([^\S\n]*+(?:\|[^\S\n]*+$)?+\n?+)",
    re.MULTILINE,
)


def mark_delimited(marks: Marks, text: str, start: int, top: Slot, names: list[str]) -> None:
    """Marks CSV or TSV whose rows are known to have one cell for each name."""
    delimiter = text[len(names[0]) + (2 if text.startswith('"') else 0)]
    cells = cells_of(text, delimiter, CSV_STRING)
    if len(cells) % len(names):  # a quotation mark was only a character
        cells = cells_of(text, delimiter, "(?!)")
    _mark_with_header(marks, cells, start, top, names, header_rows=1)


def mark_markdown(marks: Marks, text: str, start: int, top: Slot, data: Any) -> None:
    cells: list[Piece] = MARKDOWN_CELL.findall(text)
    if isinstance(data, list):
        names = list(data[0]) if data else [ROW]
        _mark_with_header(marks, cells, start, top, names, header_rows=2)
        return
    # A table of two columns, with a field in each row.
    pieces = [("".join(cell), "", "") for cell in cells[:4]]
    places = [marks.below(top, name) for name in data]
    for place, key, (head, value, tail) in zip(places, cells[4::2], cells[5::2], strict=False):
        pieces.append(("".join(key) + head, value, tail))
        place.values.append(value)
    marks.add(start, pieces, ([top] * 4 + places)[: len(pieces)])


def cells_of(text: str, delimiter: str, string: str) -> list[Piece]:
    """Splits rows into cells. `string` is the pattern of a quoted one."""
    return _cell(delimiter, string).findall(text)


def mark_cells(marks: Marks, cells: list[Piece], start: int, columns: list[Slot]) -> None:
    marks.add(start, cells, islice(cycle(columns), len(cells)))
    for index, column in enumerate(columns):
        column.values += [value for _, value, _ in cells[index :: len(columns)]]


@cache
def _cell(delimiter: str, string: str) -> re.Pattern[str]:
    sign = re.escape(delimiter)
    # A row that starts with an empty cell starts with a delimiter, which is not that cell's.
    head = rf"(?<![^\n]) *+|{sign}"
    cell = rf"{string}(?![^{sign}\r\n])|[^{sign}\r\n]*+"
    return re.compile(rf"(?!\Z)({head})({cell})([\r\n]*+)")


def _mark_with_header(
    marks: Marks, cells: list[Piece], start: int, top: Slot, names: list[Any], header_rows: int
) -> None:
    row = marks.below(top, ROW)
    columns = [marks.below(row, name) for name in names]
    header = [("".join(cell), "", "") for cell in cells[: header_rows * len(names)]]
    marks.add(start, header, islice(cycle(columns), len(header)))
    mark_cells(marks, cells[len(header) :], start + sum(len(cell[0]) for cell in header), columns)
