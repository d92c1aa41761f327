"""What the readers agree on: limits, the names of fields, and numbers."""

import re
from collections.abc import Iterator
from typing import Any

DEEPEST = 100

# Up to four words, so that a clause before a colon or a comma is no name.
NAME = r"[\w@$][\w@$./-]{0,79}(?: [^\W\d][\w/-]{0,29}){0,3}(?: \([\w%$/ ]{1,12}\))?"
COLOUR = re.compile(r"\x1b\[[\d;]*m")
MARKED = re.compile(r"\*\*([^*]+)\*\*|`([^`]+)`")
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,29}")
DECIMAL = re.compile(r"-?[0-9]{1,17}\.[0-9]{1,20}")


def is_name(text: str) -> bool:
    return re.fullmatch(NAME, text) is not None


def number_or_text(text: str) -> int | float | str:
    """Returns a number only if it is spelt the same again, which `007` and `1.10` are not."""
    if INTEGER.fullmatch(text):
        return int(text)
    if DECIMAL.fullmatch(text) and repr(float(text)) == text:
        return float(text)
    return text


def unmarked(text: str) -> str:
    """Removes Markdown's bold or code marks from around a whole value."""
    text = text.strip()
    marked = MARKED.fullmatch(text)
    return marked[1] or marked[2] if marked else text


def is_shallow(data: Any) -> bool:
    return all(depth < DEEPEST for depth, _ in enumerate(_levels(data)))


def _levels(data: Any) -> Iterator[list[Any]]:
    level = [data] if isinstance(data, dict | list) else []
    while level:
        yield level
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
