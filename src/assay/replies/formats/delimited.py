"""CSV and TSV with a header. Cells stay text."""

import csv
import io

from assay.replies.formats.common import is_name
from assay.replies.paths import is_row


def read_csv(text: str) -> list[dict[str, str]] | None:
    return _read(text, ",") or _read(text, ";") or _read(text, "|")


def read_tsv(text: str) -> list[dict[str, str]] | None:
    return _read(text, "\t") or _read(text, "\t", quoted=False)


def _read(text: str, delimiter: str, quoted: bool = True) -> list[dict[str, str]] | None:
    if delimiter not in text.partition("\n")[0]:
        return None
    lines = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
    )
    try:
        header = next(lines)
        if not _is_header(header):
            return None
        rows = [dict(zip(header, cells, strict=True)) for cells in lines if cells]
    except (csv.Error, ValueError):
        return None
    # A first line that shares a cell with a later one is a row, whose values must not become names.
    repeats = any(row[name] == name for row in rows for name in header)
    return rows if rows and not repeats and not _is_sentence(list(rows[-1].values())) else None


def _is_sentence(cells: list[str]) -> bool:
    """Words after a table may have as many commas as its rows do."""
    return all(cell.startswith(" ") for cell in cells[1:]) and cells[-1].endswith(".")


def _is_header(cells: list[str]) -> bool:
    """In a sentence a space follows each comma, and no name starts with one."""
    are_names = all(is_name(cell) and not is_row(cell) for cell in cells)
    return are_names and len(set(cells)) == len(cells) > 1
