"""Lists and dictionaries as Python prints them: alone, or one to a line."""

import ast
import json
import warnings
from typing import Any

from assay.replies.formats import json_text
from assay.replies.formats.common import is_shallow

LONGEST = 1_000_000  # a syntax tree takes a hundred times the memory of its text


def read(text: str) -> Any:
    """Takes only what prints the same again, which a comment or a repeated key does not."""
    lines = text.strip().splitlines()
    if len(text) > LONGEST or not all(line.startswith(("{", "[", "(")) for line in lines):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            values = list(map(ast.literal_eval, lines))
        if not values or list(map(repr, values)) != lines:
            return None
        data = json_text.read(json.dumps(values if len(values) > 1 else values[0]))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return data if is_shallow(data) else None
