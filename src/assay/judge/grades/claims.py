"""Checks one claim against its fact, in the way that the study declares."""

import json
import re
import unicodedata
from typing import Any

from assay.base.errors import AssayError
from assay.judge.grades.rubric import Rubric
from assay.replies.difference import difference, is_number, show

# With no leading zero, since 007 is a name.
NUMERAL = re.compile(r"-?(0|[1-9]\d{0,99}|[1-9]\d{0,2}(,\d{3}){1,33})(\.\d+)?", re.ASCII)


def wrong_claim(rubric: Rubric, name: str, expected: Any, found: Any) -> str | None:
    way = rubric.grading.compare.get(name)
    if way is None:
        return difference(expected, found, name)
    if way.python:
        return _by_function(rubric, way.python, name, found)
    if way.tolerance is not None:
        return difference(expected, _snap(expected, found, way.tolerance), name)
    if way.kind == "set":
        return _as_sets(name, expected, found)
    if way.kind == "text":
        return None if _same_text(expected, found) else difference(expected, found, name)
    return _by_pattern(name, expected, found)


def _same_text(expected: Any, found: Any) -> bool:
    """Two texts must have the same digits, because version 1.10 is not version 1.1."""
    texts = [_plain_text(expected), _plain_text(found)]
    if (is_number(expected) or is_number(found)) and all(map(NUMERAL.fullmatch, texts)):
        return bool(json.loads(texts[0]) == json.loads(texts[1]))
    return texts[0] == texts[1]


def _plain_text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return text.replace(",", "") if NUMERAL.fullmatch(text) else text


def _by_function(rubric: Rubric, function: str, name: str, found: Any) -> str | None:
    problem = rubric.call(function, found, rubric.facts, rubric.params)
    if problem is None:
        return None
    if not problem or not isinstance(problem, str):
        raise AssayError(f"{function} must return None or a sentence, not {problem!r}.")
    return f"{name}: {problem}"


def _snap(expected: Any, found: Any, tolerance: float) -> Any:
    """Returns `found`, with each number that is close enough replaced by the expected one."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: _snap(expected.get(key), value, tolerance) for key, value in found.items()}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return [_snap(left, right, tolerance) for left, right in zip(expected, found, strict=True)]
    if is_number(expected) and is_number(found) and abs(expected - found) <= tolerance * (1 + 1e-9):
        return expected
    return found


def _as_sets(name: str, expected: Any, found: Any) -> str | None:
    if not isinstance(expected, list):
        raise AssayError(f"{name} is compared as a set, but its fact is not a list.")
    if not isinstance(found, list):
        return f"{name}: expected a list, found {show(found)}"
    for item in expected:
        if not _is_among(item, found):
            return f"{name} lacks {show(item)}"
    for item in found:
        if not _is_among(item, expected):
            return f"{name} should not have {show(item)}"
    return None


def _is_among(item: Any, others: list[Any]) -> bool:
    return any(item == other and not difference(item, other, "") for other in others)


def _by_pattern(name: str, pattern: Any, found: Any) -> str | None:
    try:
        matches = isinstance(found, str) and re.fullmatch(pattern, found, re.DOTALL)
    except (re.error, TypeError) as error:
        raise AssayError(f"the fact of {name} is not a regular expression: {error}.") from None
    return None if matches else f"{name}: {show(found)} does not match {show(pattern)}"
