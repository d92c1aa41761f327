"""One spelling for each value, so that values compare across typed and untyped formats."""

import json
import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

WORDS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false", "null": ""}
# As programs print a float. `007` and `1.10` may be a code and a version, so they stay as they are.
FLOAT = re.compile(r"-?(?:(?:0|[1-9]\d{0,15})\.0|[1-9](?:\.\d{1,17})?e[+-]\d{1,3}|0\.0000\d{1,20})")


class Exact(float):
    """A number that has more digits than a float holds."""

    digits: str

    @classmethod
    def of(cls, number: float, digits: str) -> float:
        with suppress(InvalidOperation):
            if Decimal(repr(number)) == Decimal(digits):
                return number
        exact = cls(number)
        exact.digits = digits
        return exact


def canonical(value: Any) -> str:
    """Spells 5, 5.0 and "5" alike, and true and "true". Null and all that is empty give ""."""
    if isinstance(value, str):
        text = value.strip().replace("\r\n", "\n")
        return canonical(float(text)) if FLOAT.fullmatch(text) else WORDS.get(text, text)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Exact):
        return value.digits
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, int | float):
        return repr(value)
    if not value:
        return ""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
