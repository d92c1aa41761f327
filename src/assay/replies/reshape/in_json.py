"""Applies a selection to JSON: to its values, or to its text, of which the rest stays as it is."""

import json
import re
from typing import Any

from assay.replies.reshape.selection import Selection

GAP = re.compile(r"[\s,:]*")
DECODER = json.JSONDecoder()


def selected(data: Any, selection: Selection) -> Any:
    if selection is None:
        return data
    if isinstance(data, str):
        return excise_json(data, selection)
    if isinstance(data, list):
        return [selected(data[int(index)], inner) for index, inner in selection.items()]
    return {str(key): selected(data[key], inner) for key, inner in selection.items()}


def excise_json(text: str, selection: Selection) -> str:
    start = _after_gap(text, 0)
    if not text.startswith(("{", "[", '"'), start):
        return text
    kept, end = _value(text, start, selection)
    return text[:start] + kept + text[end:]


def _value(text: str, start: int, selection: Selection) -> tuple[str, int]:
    """Returns what stays of the value at `start`, and the place where that value ends."""
    if selection is None or text[start] not in "[{":
        whole, end = DECODER.raw_decode(text, start)
        if selection is not None and isinstance(whole, str):
            inner = excise_json(whole, selection)
            return json.dumps(inner, ensure_ascii=text[start:end].isascii()), end
        return text[start:end], end
    gaps: list[str] = []  # before each member, and after the last
    members: list[str] = []
    end = start + 1
    while True:
        begin = _after_gap(text, end)
        gaps.append(text[end:begin])
        if text[begin] in "]}":
            break
        step, value = len(gaps) - 1, begin
        if text[start] == "{":
            step, colon = DECODER.raw_decode(text, begin)
            value = _after_gap(text, colon)
        kept, end = _value(text, value, selection.get(step))
        if step in selection:
            members.append(gaps[-1 if members else 0] + text[begin:value] + kept)
    inside = "".join(members) + gaps[-1] if members else ""
    return text[start] + inside + text[begin], begin + 1


def _after_gap(text: str, start: int) -> int:
    gap = GAP.match(text, start)
    return gap.end() if gap else start
