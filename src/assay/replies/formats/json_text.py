"""JSON: alone, one value to a line, or among words."""

import json
import re
from collections.abc import Iterator
from typing import Any

from assay.replies.canonical import Exact
from assay.replies.formats.common import is_shallow, number_or_text

# Neither a link's `[text]` nor a footnote's `[1]`, unless that is all of its line.
OPENING = r'\{\s*"|\[\s*[\[{"]|\[[-\d., ]*\](?=\r?$)(?<!\[\d\])'
AT_LINE_START = re.compile(rf"^(?:{OPENING})", re.MULTILINE)
AFTER_WORDS = re.compile(rf"(?<!\S)(?:{OPENING})", re.MULTILINE)
# Each failure takes time in proportion to the text before it.
MOST_FAILURES = 100


def _number(text: str) -> float:
    number = float(text)
    return number if len(text) < 16 and "e" not in text.lower() else Exact.of(number, text)


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("A model reads both values of a repeated key.")
    return mapping


DECODER = json.JSONDecoder(parse_float=_number, object_pairs_hook=_mapping)


def read(text: str) -> Any:
    try:
        data = DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    return number_or_text(text.strip()) if isinstance(data, float) else data


def read_lines(text: str) -> list[Any] | None:
    if not text.startswith(("{", "[")):
        return None
    try:
        return [DECODER.decode(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError):
        return None


def find(opening: re.Pattern[str], text: str) -> Iterator[tuple[int, int, Any]]:
    """Yields the start, the end and the data of each object or array that opens so."""
    position = failures = 0
    while failures < MOST_FAILURES and (found := opening.search(text, position)):
        try:
            data, position = DECODER.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            # What lies inside JSON that was cut short must not pass for the whole.
            position = max(error.pos, found.end())
            failures += 1
        except (ValueError, RecursionError):
            return
        else:
            if is_shallow(data):
                yield found.start(), position, data
