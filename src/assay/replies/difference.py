"""Strict comparison of JSON values: `1`, `true` and `"1"` all differ."""

from collections.abc import Sequence
from typing import Any

from assay.base.secrets import masked_start
from assay.replies.reply import compact


def show(value: Any, limit: int = 80) -> str:
    text = masked_start(compact(value), limit + 1)
    return text if len(text) <= limit else text[:limit] + "..."


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def difference(expected: Any, found: Any, path: str) -> str | None:
    """Returns the first difference, in words."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for key, value in expected.items():
            if key not in found:
                return f"{path}.{key} is missing"
            if problem := difference(value, found[key], f"{path}.{key}"):
                return problem
        for key in found:
            if key not in expected:
                return f"{path}.{key} was not asked for"
        return None
    if isinstance(expected, list) and isinstance(found, list):
        for index, (left, right) in enumerate(zip(expected, found, strict=False)):
            if problem := difference(left, right, f"{path}[{index}]"):
                return problem
        if len(expected) != len(found):
            return f"{path}: expected {len(expected)} items, found {len(found)}"
        return None
    # JSON has one kind of number, so 1 and 1.0 are equal.
    if expected == found and is_number(expected) == is_number(found):
        return None
    if isinstance(expected, str) and isinstance(found, str):
        alike = common_start([expected, found])
        if alike > 60:  # `show` would cut both before they differ
            start = alike - 20
            return difference(expected[start:], found[start:], f"{path}[{start}:]")
    return f"{path}: expected {show(expected)}, found {show(found)}"


def common_start(sequences: Sequence[Sequence[Any]]) -> int:
    """Returns how many items they all start with."""
    for index, (first, *others) in enumerate(zip(*sequences, strict=False)):
        if any(other != first for other in others):
            return index
    return min(map(len, sequences))


def parts_of(value: Any) -> list[Any]:
    """Returns the items of a list or the values of an object. Other values have no parts."""
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def occurs(value: Any, within: Any) -> bool:
    """Tells whether a value is somewhere in another. So is one whose parts all are."""
    if _holds(within, value):
        return True
    parts = parts_of(value)
    return bool(parts) and all(occurs(part, within) for part in parts)


def _holds(within: Any, value: Any) -> bool:
    if within == value and difference(value, within, "") is None:
        return True
    return isinstance(within, dict | list) and any(_holds(part, value) for part in parts_of(within))
