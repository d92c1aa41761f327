"""The ways to divide two replies into data and text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from assay.replies.compare.lines import is_code, lines_of
from assay.replies.compare.names import squashed
from assay.replies.compare.rows import row_of
from assay.replies.formats import python_text, xml_text
from assay.replies.formats.common import COLOUR, NAME
from assay.replies.parsed import Parsed
from assay.replies.paths import leaves
from assay.replies.read import read

FIELD = re.compile(rf"({NAME}):(?: (.*))?")
AS_TEXT = "as text"
TYPED = ("json", "jsonl")


@dataclass(frozen=True)
class Reading:
    source: str
    prose: str
    way: str = ""
    """What tells it from other readings of the same source."""
    data: Any = field(default=None, compare=False)
    has_types: bool = False


def readings(
    repeats: Sequence[Parsed], reply: Parsed
) -> Iterator[tuple[tuple[Reading, ...], Reading]]:
    """Yields the baseline's repeats with the candidate's reply, read in the likeliest way first."""
    *old, new = sides = _with_xml([_with_python(_opened(each)) for each in (*repeats, reply)])
    if old[0].format == "text" and new.parts and is_code(old[0].prose):
        *before, after = (Reading(each.source, each.source) for each in sides)
        yield tuple(before), after
        return
    counts = {sum(part.format != "text" for part in each.parts) for each in sides}
    *before, after = (_reading(each, len(counts) == 1 and min(counts) > 1) for each in sides)
    yield tuple(before), after
    if before[0].prose or after.prose:
        names = _names(before[0]), _names(after)
        yield (
            tuple(_with_fields(each, names[1] - names[0]) for each in before),
            _with_fields(after, names[0] - names[1]),
        )
    # One more line, or one less, decides whether text looks like data.
    if all(each.parts and each.format not in TYPED for each in sides) and (
        len({each.format for each in sides}) > 1 or old[0].prose or new.prose
    ):
        *before, after = (Reading(each.source, each.source, AS_TEXT) for each in sides)
        yield tuple(before), after


def _opened(reply: Parsed) -> Parsed:
    """Reads a text that is all that a wrapper holds."""
    match reply.data:
        case {"result": str(text)} if len(reply.data) == 1 and not reply.prose:
            reply = read(text)
        case str(text) if not reply.prose:
            reply = read(text) if text != reply.source else reply
    return reply


def _with_python(reply: Parsed) -> Parsed:
    data = None if reply.format in TYPED else python_text.read(reply.source)
    return reply if data is None else replace(reply, format="json", data=data, prose="")


def _with_xml(sides: list[Parsed]) -> list[Parsed]:
    """Between two texts in XML, the order of elements counts. In other formats it is key order."""
    found = [xml_text.read(side.prose) if side.format == "text" else None for side in sides]
    if all(found):
        tags = ({step for steps, _ in leaves(data) for step in map(str, steps)} for data in found)
        shared = set.intersection(*tags)
        found = [xml_text.read(side.prose, shared) for side in sides]
    return [
        replace(side, format="mixed", data=data, prose="") if data else side
        for side, data in zip(sides, found, strict=True)
    ]


def _reading(reply: Parsed, with_places: bool) -> Reading:
    """`with_places` keeps where each piece of data stands among the lines."""
    prose = reply.prose
    if with_places:
        texts = (part.source if part.format == "text" else "(data)" for part in reply.parts)
        prose = "\n".join(texts)
    source = COLOUR.sub("", reply.source) or f"{reply.data!r} {reply.prose}".removeprefix("None ")
    return Reading(source.strip(), prose, "", reply.data, reply.format in TYPED)


def _names(reading: Reading) -> set[str]:
    row = row_of(reading.data)
    return {squashed(name[-1:]) for name in (*row.cells, *row.lists)} - {""}


def _with_fields(reading: Reading, names: set[str]) -> Reading:
    """Reads as data the lines that give a field which the other side has, or name its list."""
    data, prose = reading.data, []
    fields: dict[Any, Any] = {}
    for line in lines_of(reading.prose):
        found = FIELD.fullmatch(line.text)
        name, value = (found[1], found[2]) if found else (line.text, None)
        is_wanted = squashed((name,)) in names and name not in fields
        if not (is_wanted and (value or isinstance(data, list))):
            prose.append(line.indented)
        elif value:
            fields[name] = value
        else:
            fields[name], data = data, None
    if not fields:
        return reading
    rest = data if isinstance(data, dict) else {(): data} if data is not None else {}
    return Reading(reading.source, "\n".join(prose), repr(sorted(names)), rest | fields)
