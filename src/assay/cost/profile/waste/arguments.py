"""What a call's arguments are for, as far as their names and values tell."""

import json
from typing import Any

from assay.base.schema import Json
from assay.replies.trace.locate import TIME
from assay.replies.trace.traces import is_id_name, words_of

SIZE_WORDS = {"limit", "max", "per", "size", "count", "top", "first", "length"}
# Each with the highest value that can mean the start.
COUNTED_FROM = {"page": 1, "offset": 0, "skip": 0, "start": 1, "from": 1}
CURSOR_WORDS = {"cursor", "continuation", "marker", "next", "after", "before"}
MOST_SKIPPED = 10**8  # a larger number is a time


def is_size(name: str, value: Any) -> bool:
    return _number(value) is not None and not SIZE_WORDS.isdisjoint(words_of(name))


def size_in(args: Json) -> str | None:
    return next((name for name, value in args.items() if is_size(name, value)), None)


def later_page_in(args: Json) -> str | None:
    """Returns the argument that asks for a page other than the first."""
    return next((name for name, value in args.items() if _is_later(name, value)), None)


def listing(args: Json) -> str:
    """Returns what the pages of one list have in common."""
    return spelt({name: value for name, value in args.items() if not is_paging(name, value)})


def is_paging(name: str, value: Any) -> bool:
    words = words_of(name)
    is_end = words[:1] == ["end"] and _number(value) is not None
    return (
        is_size(name, value) or is_end or _start(name, value) is not None or is_cursor(name, value)
    )


def is_cursor(name: str, value: Any) -> bool:
    words = set(words_of(name))
    is_named = bool(words & CURSOR_WORDS) or words >= {"page", "token"}
    is_filter = bool(words & {"after", "before"}) and (
        not isinstance(value, str) or bool(TIME.match(value))
    )
    return is_named and not is_filter and not isinstance(value, bool)


def asks_again(before: Json, after: Json) -> bool:
    """Tells whether a call asks for what an earlier one did, or for less of it."""

    def is_same_subject(name: str) -> bool:
        old, new = before[name], after[name]
        if old == new or is_paging(name, new) or isinstance(new, bool):
            return True
        if is_id_name(name):
            return False
        if isinstance(old, str) and isinstance(new, str):
            return set(old.split()) <= set(new.split())  # a narrower query
        return _number(new) is not None

    return all(map(is_same_subject, before.keys() & after.keys()))


def changed(before: Json, after: Json) -> str | None:
    return next((name for name in after | before if before.get(name) != after.get(name)), None)


def spelt(args: Json) -> str:
    return json.dumps(args, sort_keys=True, ensure_ascii=False)


def _is_later(name: str, value: Any) -> bool:
    if is_cursor(name, value):
        return value not in (None, "", 0, "0")
    start = _start(name, value)
    return start is not None and float(value) > start


def _start(name: str, value: Any) -> int | None:
    """Returns where an argument that counts pages or rows begins. None for any other."""
    words, number = words_of(name), _number(value)
    is_id = is_id_name(name) and words[-1] not in ("number", "num", "no")
    if number is None or number > MOST_SKIPPED or is_id or is_size(name, value):
        return None
    if words[:1] in (["start"], ["from"]) and words[1:] not in ([], ["at"], ["index"], ["line"]):
        return None  # such as `start_year`
    return next((COUNTED_FROM[word] for word in words if word in COUNTED_FROM), None)


def _number(value: Any) -> float | None:
    is_number = isinstance(value, int | float | str) and not isinstance(value, bool)
    digits = str(value).removesuffix(".0") if is_number else ""
    return float(digits) if digits.isdecimal() else None
