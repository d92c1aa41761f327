"""Joins the pages of a step, so that a change of page size moves no value."""

from collections.abc import Iterator, Sequence
from typing import Any

from assay.replies.parsed import Parsed

Keys = tuple[str, ...]
Pages = Sequence[Parsed]

LONGEST_CURSOR = 200


def bookkeeping(baseline: Sequence[Pages], candidate: Sequence[Pages]) -> set[Keys]:
    """Returns the places that only tell where a page stands, such as a cursor or an offset.

    What the baseline gives alike on each of several pages is no such place.
    """
    repeats = baseline if any(len(pages) > 1 for pages in baseline) else candidate
    places = {keys for pages in repeats if _are_paged(pages) for keys in _varying(pages)}
    new = {keys for pages in candidate if _are_paged(pages) for keys in _varying(pages)}
    return places | {keys for keys in new if _at(baseline[0][0].data, keys) is None}


def _are_paged(pages: Pages) -> bool:
    return any(map(_has_content, pages))


def _varying(pages: Pages) -> Iterator[Keys]:
    return _differing([page.data for page in pages], ())


def _at(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def join_pages(pages: Pages, without: set[Keys]) -> Parsed:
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


def _differing(values: list[Any], keys: Keys) -> Iterator[Keys]:
    if any(isinstance(value, dict) for value in values):
        for key, inner in _by_key(values).items():
            yield from _differing(inner, (*keys, key))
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
