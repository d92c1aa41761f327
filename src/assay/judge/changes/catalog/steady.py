"""Takes out of the branch's catalog what differs only as the base's own starts do."""

import re
from collections.abc import Sequence
from typing import Any

from assay.judge.changes.catalog.schemas.graph import is_same
from assay.judge.changes.record import marked
from assay.replies.compare.varying import has_shape, is_in_range
from assay.replies.difference import is_number
from assay.replies.reply import compact

ABSENT: Any = object()


def steadied(value: Any, base: Sequence[Any], branch: Sequence[Any]) -> Any:
    """Returns one of the branch's values, with the base's first wherever it only varies.

    `base` and `branch` have what each start of that side has in this place.
    """
    first = base[0]
    if all(each == first for each in base) and all(each == value for each in branch):
        return value
    if any(is_same(each, value) for each in base):
        return first
    if isinstance(value, dict) and isinstance(first, dict):
        olds, news = ([each for each in side if isinstance(each, dict)] for side in (base, branch))
        inner = {
            key: steadied(value.get(key, ABSENT), _at(olds, key), _at(news, key))
            for key in value | first
        }
        return {key: each for key, each in inner.items() if each is not ABSENT}
    if ABSENT in (value, *base):
        return value
    # The base's few starts may all agree by chance on the order of a set.
    if shuffled(value, first) and (first in branch or any(each != first for each in base)):
        return first
    if all(isinstance(each, list) and len(each) == len(first) for each in (*base, *branch)):
        return [steadied(each, _at(base, i), _at(branch, i)) for i, each in enumerate(value)]
    return first if _is_like(base, branch) else value


def _is_like(base: Sequence[Any], branch: Sequence[Any]) -> bool:
    if not all(isinstance(each, str) or is_number(each) for each in (*base, *branch)):
        return False
    seen, own = (list(dict.fromkeys(map(str, side))) for side in (base, branch))
    return len(seen) > 1 and all(has_shape(each, seen) for each in own) and is_in_range(own, seen)


def _at(holders: Sequence[Any], key: str | int) -> list[Any]:
    return [each.get(key, ABSENT) if isinstance(each, dict) else each[key] for each in holders]


def shuffled(one: Any, other: Any) -> list[str]:
    """Returns a mark of their words and signs, if they have the same in whatever order."""
    first, second = (sorted(re.findall(r"\w+|\S", compact(each))) for each in (one, other))
    return [marked(first)] if first == second else []


def shuffled_parts(one: Any, other: Any) -> list[str]:
    if one == other:
        return []
    inner = []
    if isinstance(one, dict) and isinstance(other, dict):
        inner = [(one[key], other[key]) for key in one if key in other]
    elif isinstance(one, list) and isinstance(other, list):
        inner = list(zip(one, other, strict=False))
    return [*shuffled(one, other), *(mark for pair in inner for mark in shuffled_parts(*pair))]
