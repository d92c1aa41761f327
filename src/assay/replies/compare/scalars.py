"""Whether two single values are the same, each as its format lets it be written."""

import re
from decimal import Decimal
from typing import Any

from assay.replies.canonical import canonical
from assay.replies.formats.common import COLOUR
from assay.replies.reply import compact

ABSENT: Any = type("Absent", (), {"__bool__": lambda _: False})()
"""The value of a field that a row does not have."""
NOTHING = {"", "-", "\u2013", "\u2014", "null", "None"}  # as tables and programs print null
DECIMAL = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d{1,3})?")
PADDED = re.compile(r"\d+\.0*[1-9]\d*0")  # as the version 3.10, which is not 3.1
INSTANT = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d*?)0*)?(Z|[+-]\d\d:?\d\d)?")


class Printed(str):
    """A value in a format with no types, where `5` may be a number or a string."""


def is_empty(value: Any) -> bool:
    return not value and not isinstance(value, int | float)


def is_same(old: Any, new: Any) -> bool:
    if is_empty(old) or is_empty(new):
        if any(each is ABSENT or isinstance(each, Printed) for each in (old, new)):
            return all(_is_nothing(each) for each in (old, new))
        return bool(old == new)
    if isinstance(old, str) and isinstance(new, str):
        if old == new or _plain(old) == _plain(new):
            return True
        is_printed = isinstance(old, Printed) or isinstance(new, Printed)
        return is_printed and _printed(old) == _printed(new)
    if not (isinstance(old, str) or isinstance(new, str)):
        return canonical(old) == canonical(new)
    text, typed = (old, new) if isinstance(old, str) else (new, old)
    if not isinstance(text, Printed):
        return False
    if DECIMAL.fullmatch(text.strip()) and DECIMAL.fullmatch(canonical(typed)):
        loses_a_digit = text is old and PADDED.fullmatch(text.strip())
        return Decimal(text) == Decimal(canonical(typed)) and not loses_a_digit
    return canonical(text) == canonical(typed)


def shown(old: Any, new: Any) -> tuple[str, str]:
    """Spells two values so that a reader sees how they differ."""
    before, after = text_of(old), text_of(new)
    if before.strip() == after.strip() or canonical(old or "") == canonical(new or ""):
        before, after = (
            compact(each) if isinstance(each, str) else text_of(each) for each in (old, new)
        )
    return before, after


def text_of(value: Any) -> str:
    if isinstance(value, str) and value:
        return value
    if value is ABSENT:
        return "left out"
    return compact(value) if is_empty(value) else canonical(value)


def _is_nothing(value: Any) -> bool:
    return is_empty(value) or (isinstance(value, Printed) and value.strip() in NOTHING)


def _printed(text: str) -> str:
    text = text.strip().replace("\r\n", "\n")
    return text.lower() if text.lower() in ("true", "false") else text


def _plain(text: str) -> str:
    """Leaves out colour codes, and spells a time in one way. Its zone and digits all stay."""
    if time := INSTANT.fullmatch(text):
        zone = (time[4] or "").replace("Z", "+0000").replace(":", "")
        return f"{time[1]}T{time[2]}.{time[3] or ''}{zone}"
    return COLOUR.sub("", text)
