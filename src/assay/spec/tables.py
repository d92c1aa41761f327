"""CSV files, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from assay.base.errors import AssayError, suggest
from assay.base.files import read_text

if TYPE_CHECKING:
    from _csv import Reader

MAX_BYTES = 512 * 2**20
MAX_TITLE_ROWS = 50
DELIMITERS = ",;\t|"
TRUTHS = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "pass", "passed"), True)
TRUTHS |= dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "fail", "failed"), False)
BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "unknown")
# By decimal mark. Any other of , . ' and space may group thousands.
NUMBERS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{2,3}})*[{other}' ]\d{{3}})"
        rf"(?:[{mark}]\d*)?(?<=[\d{mark}])(?:e[-+]?\d{{1,2}})?"
    )
    for mark, other in (".,", ",.")
}


def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by column name, without the space round them

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


class Table:
    def __init__(self, path: Path, required: Collection[str], name: str | None = None) -> None:
        """Reads a table whose header is the first row that has the `required` columns."""
        self.name = name or str(path)
        size = path.stat().st_size
        if size > MAX_BYTES:
            self.fail(None, f"it is over {MAX_BYTES >> 20} MiB. Split it.")
        if not size:
            self.fail(None, f"it is empty. Add a header with the columns {', '.join(required)}.")
        text = read_text(path, self.name, "CSV")
        if "\0" in text:
            self.fail(None, "it is not a text file. Save it as CSV, in UTF-8.")
        self.delimiter, start, headings = self._find_header(text, required)
        self.headings = {
            column_name(heading): heading.strip() for heading in headings if heading.strip()
        }
        columns = [column_name(heading) for heading in headings]
        for column in self.headings:
            if columns.count(column) > 1:
                self.fail(start, f"the column '{column}' is there twice. Remove one.")
        self.rows = list(self._read_rows(text, start, columns))

    def _read_rows(self, text: str, header_line: int, columns: list[str]) -> Iterator[Row]:
        reader = self._reader(text, self.delimiter)
        try:
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                line = reader.line_num
                if line <= header_line or not any(cells) or self._is_header(cells, columns):
                    continue
                if any(cells[len(columns) :]):
                    advice = f"Quote any that holds {self.delimiter!r}."
                    self.fail(line, f"it has more cells than the header. {advice}")
                yield Row(line, dict(zip(columns, cells, strict=False)))
        except csv.Error as error:
            self.fail(reader.line_num, f"{error}. Look for a quote that is not closed.")

    def fail(self, line: int | None, problem: str) -> NoReturn:
        where = f"{self.name}, row {line}" if line else self.name
        raise AssayError(f"{where}: {problem}")

    def truth(self, row: Row, column: str) -> bool | None:
        word = row[column].casefold()
        if word not in TRUTHS and word not in BLANKS:
            self.fail(row.line, f"{column} is {row[column]!r}. Write true or false, or yes or no.")
        return TRUTHS.get(word)

    def numbers(
        self,
        column: str,
        whole: bool | None,
        peers: Collection[str] = (),
        blanks: Collection[str] = BLANKS,
    ) -> list[int | float | None]:
        """Reads a column of numbers.

        `whole` says whether it counts things, if that is known. `peers` are other columns of
        numbers, which may show the decimal mark.
        """
        mark = self._decimal_mark([column], strict=True)
        if not mark and any(len(set(_readings(row[column]).values())) > 1 for row in self.rows):
            mark = self._decimal_mark(peers, strict=False)
        return [
            None if row[column].casefold() in blanks else self._number(row, column, whole, mark)
            for row in self.rows
        ]

    def _number(self, row: Row, column: str, whole: bool | None, mark: str | None) -> int | float:
        readings = _readings(row[column])
        if not readings:
            self.fail(row.line, f"{column} is {row[column]!r}. Write a number, or leave it empty.")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        # With no telling number in the file, the delimiter and the column must agree.
        usual = {",": ".", ";": ","}.get(self.delimiter)
        if not mark and usual and (whole is not None or usual == "."):
            mark = usual if (usual not in row[column]) == bool(whole) else None
        if not mark or (whole and mark in row[column]):
            either = " or ".join(f"{reading:g}" for reading in sorted(readings.values()))
            self.fail(
                row.line,
                f"{column} is {row[column]!r}, which could be {either}. "
                "Save it without thousands separators.",
            )
        return readings[mark]

    def _decimal_mark(self, columns: Collection[str], strict: bool) -> str | None:
        """Returns the decimal mark, if some number can be read in only one way."""
        shown: dict[str, Row] = {}
        for row in self.rows:
            for column in columns:
                marked = "," in row[column] or "." in row[column]
                if marked and len(readings := _readings(row[column])) == 1:
                    shown.setdefault(next(iter(readings)), row)
        if len(shown) > 1 and strict:
            first, second = sorted(row.line for row in shown.values())
            self.fail(second, f"its decimal mark is not that of row {first}. Use one throughout.")
        return next(iter(shown)) if len(shown) == 1 else None

    def _find_header(self, text: str, required: Collection[str]) -> tuple[str, int, list[str]]:
        """Returns the delimiter, and the header's line and cells.

        The best row has the most required columns, then comes first, then has the most cells.
        """
        candidates = []
        for delimiter in DELIMITERS:
            reader = self._reader(text[: 2**16], delimiter)
            for _, cells in zip(range(MAX_TITLE_ROWS), reader, strict=False):
                found = len(set(required) & set(map(column_name, cells)))
                candidates.append((found, -reader.line_num, len(cells), delimiter, cells))
        found, line, _, delimiter, cells = max(candidates, default=(0, 0, 0, ",", []))
        if not found:
            self.fail(None, f"no row names the columns {', '.join(required)}. Add a header.")
        names = [column_name(cell) for cell in cells if cell.strip()]
        for column in required:
            if column not in names:
                self.fail(
                    -line,
                    f"there is no column '{column}'. {suggest(column, set(names) - set(required))}",
                )
        return delimiter, -line, cells

    @staticmethod
    def _reader(text: str, delimiter: str) -> "Reader":
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)

    @staticmethod
    def _is_header(cells: list[str], columns: list[str]) -> bool:
        """Tells whether a row repeats the header, as in files that were joined."""
        return column_name(cells[0]) == columns[0] and list(map(column_name, cells)) == columns


def _readings(cell: str) -> dict[str, int | float]:
    """Returns the cell's value under each decimal mark that makes it a number."""
    text = unicodedata.normalize("NFKC", cell).casefold().replace("\u2019", "'")
    text = re.sub(r"\s", " ", text).strip("$€£ ")
    sign = -1 if text.startswith(("-", "\u2212")) else 1
    text = text[1:] if sign < 0 else text.removeprefix("+")
    readings: dict[str, int | float] = {}
    for mark, pattern in NUMBERS.items():
        if len(text) < 50 and re.search(r"^[.,]?\d", text) and pattern.fullmatch(text):
            plain = re.sub(rf"[^\de+{mark}-]", "", text).replace(",", ".")
            readings[mark] = sign * (int(plain) if plain.isdigit() else float(plain))
    return readings
