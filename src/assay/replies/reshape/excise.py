"""Takes what was not selected out of a text, and leaves the rest as the server spelt it.

Otherwise a dropped field would be credited with the indentation or the padding that went with it.
"""

import csv
from typing import Any

from assay.replies.formats import markdown
from assay.replies.parsed import Format
from assay.replies.reshape.encode import delimited, encode
from assay.replies.reshape.in_json import excise_json, selected
from assay.replies.reshape.selection import Selection


def excise(text: str, format: Format, data: Any, selection: Selection) -> str:
    """`text` holds the data and nothing else. TOON and YAML are written anew."""
    if selection is None:
        return text
    if format == "json":
        return excise_json(text, selection)
    if format == "jsonl":
        lines = [line for line in text.split("\n") if line.strip()]
        kept = (excise_json(lines[int(row)], inner) for row, inner in selection.items())
        return "\n".join(kept)
    if format in ("csv", "tsv"):
        return _delimited(text, data, selection)
    if format == "table":
        return _markdown(text, data, selection)
    if format == "records":
        return _records(text, data, selection)
    return encode(selected(data, selection), "toon" if format == "toon" else "yaml")


def _columns(data: Any, selection: dict[str | int, Selection]) -> list[bool]:
    """Tells of each column whether it stays. It does if any row keeps its cell."""
    rows = selected(data, selection)
    return [not rows or any(name in row for row in rows) for name in data[0]]


def _delimited(text: str, data: Any, selection: dict[str | int, Selection]) -> str:
    first = next(iter(data[0]))
    delimiter = text[text.index(first) + len(first) :].lstrip('"')[0]
    header = [name for name, stays in zip(data[0], _columns(data, selection), strict=True) if stays]
    table = [header, *([data[row][name] for name in header] for row in selection)]
    return delimited(
        table,
        delimiter=delimiter,
        lineterminator="\r\n" if "\r\n" in text else "\n",
        quoting=csv.QUOTE_ALL if text.startswith('"') else csv.QUOTE_MINIMAL,
    )


def _markdown(text: str, data: Any, selection: dict[str | int, Selection]) -> str:
    header, rule, *rows = text.rstrip().split("\n")
    if isinstance(data, dict):  # a row for each field
        kept = [row for name, row in zip(data, rows, strict=True) if name in selection]
        return "\n".join([header, rule, *kept])
    columns = _columns(data, selection)
    lines = []
    for line in (header, rule, *(rows[int(row)] for row in selection)):
        cells = markdown.BAR.split(line)
        margin = [True] if line.lstrip().startswith("|") else []
        stays = [*margin, *columns, True]
        lines.append("|".join(cell for cell, keep in zip(cells, stays, strict=False) if keep))
    return "\n".join(lines)


def _records(text: str, data: Any, selection: Selection) -> str:
    """Each line is one field."""
    records, chosen = (data, selection) if isinstance(data, list) else ([data], {0: selection})
    stays = []
    for index, record in enumerate(records):
        fields = (chosen or {}).get(index, {})
        stays += [fields is None or name in fields for name in record]
    return "\n".join(line for line, keep in zip(text.split("\n"), stays, strict=True) if keep)
