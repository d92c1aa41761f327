"""The ways to lay out the same data. Each function reads one list or mapping as rows or a record.

`plain` reads what can mean only one thing. The others are guesses, tried when replies differ in
shape: `{"a": [1, 2], "b": [3, 4]}` may be two lists, two columns or two groups.
"""

from typing import Any

from assay.replies.paths import Steps, is_row

KEY, VALUE = "(key)", "(value)"
# A reply of a few blocks is read as a list of them, though they are not rows of one table.
MOST_BLOCKS = 8


def plain(value: Any, path: Steps) -> Any:
    if isinstance(value, dict):
        if all(map(is_row, value)):
            return [_entry(key, item) for key, item in value.items()]
        return _under_headings(value)
    if all(_is_flat(item) for item in value) and len({len(item) for item in value}) == 1:
        return [dict(enumerate(item)) for item in value]
    if len(value) <= MOST_BLOCKS and any(isinstance(item, list) for item in value):
        return dict(enumerate(value))
    return value


def columns(value: Any, path: Steps) -> Any:
    """Reads lists of one length as columns, and the first of a list of lists as a header."""
    if isinstance(value, list):
        if len(value) > 1 and (rows := _table(value[0], value[1:])):
            return rows
        return plain(value, path)
    lists = {key: item for key, item in value.items() if item and isinstance(item, list)}
    if len(lists) < 2 or len({len(item) for item in lists.values()}) > 1 or 0 in path:
        return plain(value, path)
    rows = [dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True)]
    return {key: item for key, item in value.items() if key not in lists} | {(): rows}


def keyed(value: Any, path: Steps) -> Any:
    """Reads the keys of a mapping as values: each names a row, or a group of rows."""
    if isinstance(value, dict) and 0 not in path:
        items = value.values()
        if all(isinstance(item, list) for item in items):
            return [_entry(key, item) for key, group in value.items() for item in group]
        are_alike = len({isinstance(item, dict) for item in items}) == 1
        if are_alike and not any(isinstance(item, list) for item in items):
            return [_entry(key, item) for key, item in value.items()]
    return plain(value, path)


def joined(value: Any, path: Steps) -> Any:
    """Reads groups of rows as one table, in which each row repeats the fields of its group."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return plain(value, path)
    names = {key for group in value for key, item in group.items() if isinstance(item, list)}
    if len(names) != 1:
        return value
    (name,) = names
    return [
        {key: item for key, item in group.items() if key != name} | {(name, 0): row}
        for group in value
        for row in (group[name] if isinstance(group.get(name), list) else [group.get(name)]) or [""]
    ]


def single(value: Any, path: Steps) -> Any:
    """Reads a list of one row, or of a few blocks with no field in common, as a record."""
    if isinstance(value, list) and len(value) <= MOST_BLOCKS and 0 not in path:
        names = [key for item in value if isinstance(item, dict) for key in item]
        if len(value) == 1 or (names and len(names) == len(set(names))):
            return dict(enumerate(value))
    return plain(value, path)


def labelled(value: Any, path: Steps) -> Any:
    """Reads a table of two columns, such as Field and Value, as a record."""
    if isinstance(value, list) and all(isinstance(row, dict) and len(row) == 2 for row in value):
        record = {str(label): item for label, item in (row.values() for row in value)}
        if len(record) == len(value):
            return record
    return plain(value, path)


def _entry(key: str, item: Any) -> dict[str, Any]:
    return {KEY: key} | (item if isinstance(item, dict) else {VALUE: item})


def _is_flat(item: Any) -> bool:
    return isinstance(item, list) and not any(isinstance(cell, dict | list) for cell in item)


def _under_headings(mapping: dict[Any, Any]) -> dict[Any, Any]:
    """Reads `{columns, rows}` as the rows that it stands for."""
    lists = {key: item for key, item in mapping.items() if item and isinstance(item, list)}
    tables = [
        (heading, key, rows)
        for key, item in lists.items()
        if isinstance(item[0], list)
        for heading, header in lists.items()
        if (rows := _table(header, item))
    ]
    if len(tables) != 1:
        return mapping
    [(heading, key, rows)] = tables
    return {name: item for name, item in mapping.items() if name != heading} | {key: rows}


def _table(header: Any, rows: Any) -> list[dict[str, Any]]:
    """Puts each row under the header. Gives no rows unless all of them fit."""
    if not isinstance(header, list) or not all(isinstance(name, str) for name in header):
        return []
    if not header or len(set(header)) < len(header) or not isinstance(rows, list):
        return []
    if not all(isinstance(row, list) and len(row) == len(header) for row in rows):
        return []
    return [dict(zip(header, row, strict=True)) for row in rows]
