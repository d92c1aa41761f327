"""Markdown's tables, and records of `key: value` lines or bullets. Values stay text."""

import re
from collections.abc import Iterator
from typing import Any

from assay.replies.formats.common import NAME, unmarked

LINES_WITH_BARS = re.compile(r"(?:^[^|\n]*\|.*\n?)+", re.MULTILINE)
BAR = re.compile(r"(?<!\\)\|")
RULE = re.compile(r":?-+:?")
BREAK = re.compile(r"<br ?/?>")
FIELD = re.compile(rf"( *)(?:[-*•] |\d+\. )?(?:\*\*({NAME})(?:\*\*:|:\*\*)|({NAME}):)(?:\s(.*))?")
NUMBERED = re.compile(r"^ *(\d{1,30})\. ", re.MULTILINE)
NAMES_COLUMN = {"field", "key", "property", "attribute"}


def find_tables(text: str) -> Iterator[tuple[int, int, Any]]:
    """Yields the start, the end and the rows of each table."""
    for found in LINES_WITH_BARS.finditer(text):
        data = _table(found[0].removeprefix("\ufeff").rstrip().split("\n"))
        if data is not None:
            yield found.start(), found.end(), data


def _table(lines: list[str]) -> Any:
    if len(lines) < 2 or not all(map(RULE.fullmatch, _cells(lines[1]))):
        return None
    header, _, *rows = map(_cells, lines)
    if len(set(header)) < len(header) or any(len(row) != len(header) for row in rows):
        return None
    if len(header) == 2 and header[0].lower() in NAMES_COLUMN and header[1].lower() == "value":
        record = {row[0]: row[1] for row in rows}
        if len(record) == len(rows):
            return record
    return [dict(zip(header, row, strict=True)) for row in rows]


def _cells(line: str) -> list[str]:
    cells = BAR.split(line.strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [BREAK.sub("\n", unmarked(cell)).replace("\\|", "|") for cell in cells]


def read_records(text: str) -> Any:
    """Reads lines that are all fields. A record ends where the first name comes again."""
    records: list[dict[str, str]] = []
    indents = set()
    numbers = [int(number) for number in NUMBERED.findall(text)]
    if numbers != list(range(1, len(numbers) + 1)):  # they are ids, which a record would lose
        return None
    for line in text.split("\n"):
        field = FIELD.fullmatch(line.rstrip())
        if not field:
            return None
        name = field[2] or field[3]
        if not records or name == next(iter(records[0])):
            records.append({})
        elif name in records[-1]:
            return None
        else:
            indents.add(field[1])
        records[-1][name] = unmarked(field[4] or "")
    if len(indents) != 1:  # a lone name may open a sentence, and uneven ones are nested
        return None
    return records[0] if len(records) == 1 else records
