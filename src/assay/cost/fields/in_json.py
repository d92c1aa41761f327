"""The pieces of JSON."""

import json
import re

from assay.cost.fields.field import ROW
from assay.cost.fields.marks import Marks, Piece, Slot

STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
PIECE = re.compile(
    rf"(\s*+(?:{STRING}\s*+:\s*+)?+)({STRING}|[\[\]{{}}]|[^\s,\]}}]++)((?:\s*+,)?+\r?+\n?+)"
)
BRACKETS = {"[": True, "{": True, "]": False, "}": False}  # whether each opens


def mark_json(marks: Marks, text: str, start: int, top: Slot) -> list[Piece]:
    """Marks one valid value, or several in a row. The loop is the hottest of a profile."""
    pieces: list[Piece] = PIECE.findall(text)
    owners = []
    holders = []
    place = outside = Slot(top.index, 0)
    outside.below[ROW] = top
    for head, value, _ in pieces:
        if value not in BRACKETS:
            child = place.by_head.get(head) or _child(marks, place, head)
            child.values.append(value)
        elif BRACKETS[value]:
            holders.append(place)
            child = place = place.by_head.get(head) or _child(marks, place, head)
        else:
            child, place = place, holders.pop()
        owners.append(child)
    marks.add(start, pieces, owners)
    return pieces


def _child(marks: Marks, place: Slot, head: str) -> Slot:
    key = head.strip()[:-1].rstrip()
    child = place.by_head[head] = marks.below(place, unquoted(key) if key else ROW)
    return child


def unquoted(text: str) -> str:
    """Reads a string of JSON. Any other text is returned as it is."""
    if len(text) < 2 or text[0] != '"' or text[-1] != '"':
        return text
    try:
        return str(json.loads(text)) if "\\" in text else text[1:-1]
    except ValueError:
        return text
