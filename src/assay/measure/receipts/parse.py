"""Reads a frame's JSON as the most tolerant client does."""

import json
import re
from codecs import BOM_UTF8
from typing import Any

from pydantic_core import from_json

from assay.measure.receipts.format import Quirk
from assay.replies.reply import compact

HALF_CHARACTER = re.compile("[\ud800-\udfff]")
TOO_DEEP = "recursion limit"  # in the parser's error, past 200 levels


def parse_frame(data: bytes) -> tuple[Any, set[Quirk]]:
    """Returns the value, and what was odd in its spelling. Raises ValueError if it is no JSON."""
    try:
        return from_json(data, allow_inf_nan=False), set()
    except ValueError as error:
        if TOO_DEEP in str(error):
            raise
    return _parse_odd(data)


def _parse_odd(data: bytes) -> tuple[Any, set[Quirk]]:
    quirks: set[Quirk] = set()

    def constant(name: str) -> float:
        quirks.add("not_a_number")
        return float(name)

    text = data.decode("utf-8-sig", errors="replace")
    try:
        whole, halves = HALF_CHARACTER.subn(
            "\ufffd", compact(json.loads(text, parse_constant=constant))
        )
    except RecursionError:
        raise ValueError(f"{TOO_DEEP} exceeded") from None
    if halves:
        quirks.add("half_character")
    if data.startswith(BOM_UTF8):
        quirks.add("bom")
    if text.encode() != data.removeprefix(BOM_UTF8):
        quirks.add("invalid_utf8")
    return from_json(whole), quirks
