"""Joins the pages of a step, so that a change of page size moves no value."""

from collections.abc import Iterator, Sequence
from typing import Any

from assay.replies.parsed import Parsed

Keys = tuple[str, ...]

LONGEST_CURSOR = 200


def bookkeeping(pages: Sequence[Parsed]) -> set[Keys]:
    """Returns the places that only tell where a page stands, such as a cursor or an offset."""
    if not any(_has_content(page) for page in pages):
        return set()
    return set(_varying([page.data for page in pages], ()))


def join_pages(pages: Sequence[Parsed], without: set[Keys]) -> Parsed:
    data = _join([page.data for page in pages], (), without)
    prose = "\n".join(page.prose for page in pages if page.prose)
    return Parsed(pages[0].format, data, prose)


def _has_content(page: Parsed) -> bool:
    """If a page is a single record, what varies is its data."""
    stack = [page.data]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            stack += value.values()
        elif _is_content(value):
            return True
    return False


def _is_content(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) > LONGEST_CURSOR or len(value.split()) > 1
    return isinstance(value, list)


def _varying(values: list[Any], keys: Keys) -> Iterator[Keys]:
    if any(isinstance(value, dict) for value in values):
        for key, inner in _by_key(values).items():
            yield from _varying(inner, (*keys, key))
    elif not any(map(_is_content, values)) and any(value != values[0] for value in values):
        yield keys


def _join(values: list[Any], keys: Keys, without: set[Keys]) -> Any:
    present = [value for value in values if value is not None]
    if not present:
        return None
    if all(isinstance(value, dict) for value in present):
        return {
            key: _join(inner, (*keys, key), without)
            for key, inner in _by_key(present).items()
            if (*keys, key) not in without
        }
    if any(isinstance(value, list) for value in present):
        return [row for each in present for row in (each if isinstance(each, list) else [each])]
    if all(value == present[0] for value in present):
        return present[0]
    return "".join(present) if all(isinstance(value, str) for value in present) else present


def _by_key(values: list[Any]) -> dict[str, list[Any]]:
    mappings = [value if isinstance(value, dict) else {} for value in values]
    keys = dict.fromkeys(key for mapping in mappings for key in mapping)
    return {key: [mapping.get(key) for mapping in mappings] for key in keys}
