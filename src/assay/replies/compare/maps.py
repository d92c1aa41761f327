"""Objects whose keys are data and not the names of fields, so that no equivalence covers them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from assay.replies.compare.differences import Found, Item
from assay.replies.compare.names import NAME, squashed
from assay.replies.compare.scalars import is_empty, text_of
from assay.replies.formats.common import DEEPEST
from assay.replies.paths import Steps

SPELT_AS_DATA = re.compile(r"[A-Z\d]+(?:_[A-Z\d]+)+|\w+(?:-\w+)+")  # as LOG_LEVEL and react-dom

Objects = dict[str, list[tuple[Steps, dict[Any, Any]]]]


def compare_maps(repeats: Sequence[Any], new: Any, found: Found) -> None:
    """An object that the data holds many times is a record, and its keys are names."""
    *before, after = map(_objects, (*repeats, new))
    for name, [(path, old), *more] in before[0].items():
        again = [[list(each) for _, each in repeat.get(name, [])] for repeat in before]
        if more or len(after.get(name, [])) != 1 or any(keys != [list(old)] for keys in again):
            continue
        [(_, other)] = after[name]
        spellings = {squashed((key,)): key for key in other}
        holds_one_kind = set(map(type, old.values())) in ({list}, {dict}) and any(old.values())
        for key in (key for key in old if key not in other):
            now = spellings.get(squashed((key,)))
            if now and SPELT_AS_DATA.fullmatch(key):
                found.add("changed", path, Item(f"the key {key}", now))
            elif not now and holds_one_kind and is_empty(old[key]):
                found.add("dropped", (*path, key), Item(text_of(old[key])))
        kept = [key for key in old if key in other and not NAME.fullmatch(key)]
        order = [key for key in other if key in old and not NAME.fullmatch(key)]
        if kept != order:
            found.add("reordered", path, Item(", ".join(kept), ", ".join(order)))


def _objects(data: Any) -> Objects:
    """Lists the objects that have a name, by that name, which a new wrapper leaves as it is."""
    objects: Objects = defaultdict(list)
    for path, each in _walk(data, ()):
        if path and isinstance(path[-1], str) and all(isinstance(key, str) for key in each):
            objects[squashed(path[-1:])].append((path, each))
    return objects


def _walk(data: Any, path: Steps) -> Iterator[tuple[Steps, dict[Any, Any]]]:
    if isinstance(data, dict) and len(path) < DEEPEST:
        yield path, data
        for key, value in data.items():
            yield from _walk(value, (*path, key))
    elif isinstance(data, list) and len(path) < DEEPEST:
        for value in data:
            yield from _walk(value, (*path, 0))
