"""The places in a piece of data, and how reports spell them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

Steps = tuple[str | int, ...]

# Numbers, ISS-4821, user_1042, dates, digests, addresses and files; but not sha256, p95 or x86_64.
ID = re.compile(
    r"^\d+$|^[A-Z]+-\d+$|^[\d.:-]{3,}|\d{4}|^(?=.*\d)[0-9a-f-]{7,}$|^[\w.+-]+@|^\w+://|\w/.*\.\w+$"
)
LONGEST_NAME = 80
# With fewer, `author`, `assignee` and `reviewer` would pass for the keys of a map.
FEWEST_ENTRIES = 8


class Id(str):
    """A key that names an entry of a map, and not a field."""


def leaves(data: Any) -> Iterator[tuple[Steps, Any]]:
    """Yields each scalar, empty list and empty mapping in order, with the steps that lead to it."""
    stack: list[tuple[Steps, Any]] = [((), data)]
    while stack:
        steps, value = stack.pop()
        if isinstance(value, dict) and value:
            keys = map(Id, reversed(value)) if _has_like_entries(value) else reversed(value)
            stack += [((*steps, key), value[key]) for key in keys]
        elif isinstance(value, list) and value:
            stack += [((*steps, index), value[index]) for index in reversed(range(len(value)))]
        else:
            yield steps, value


def children(data: dict[str, Any] | list[Any]) -> Iterator[tuple[str | int, Any]]:
    """Yields each step from a mapping or a list, with the value that it leads to."""
    if isinstance(data, list):
        return enumerate(data)
    return zip(map(Id, data) if _has_like_entries(data) else data, data.values(), strict=True)


def spell(steps: Steps) -> str:
    """Spells a path as in `issues[].assignee`. The entries of a map are spelt as rows are."""
    return "".join("[]" if is_row(step) else f".{step}" for step in steps).removeprefix(".")


def is_row(step: str | int) -> bool:
    """Tells whether a step picks one of many like things: an index, or an id used as a key."""
    return isinstance(step, int | Id) or _looks_like_id(step)


@lru_cache(maxsize=4096)
def _looks_like_id(key: str) -> bool:
    return len(key) > LONGEST_NAME or ID.search(key) is not None


def _has_like_entries(mapping: dict[str, Any]) -> bool:
    if len(mapping) < FEWEST_ENTRIES:
        return False
    first = next(iter(mapping.values()))
    return all(
        isinstance(entry, dict) and entry.keys() == first.keys() for entry in mapping.values()
    )
