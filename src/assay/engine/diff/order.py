"""Finds the cases whose replies depend on what their process was asked before.

The first and third repeats run the cases in one order, and the second in reverse. So what differs
between the first and the third is noise, and what differs only in the second comes of the order.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from assay.measure.receipts.conversation import Exchange
from assay.replies.compare.varying import TIME, WORD, is_id
from assay.replies.paths import Steps, leaves, spell
from assay.spec.metrics import FEWEST_REPEATS

Repeats = Sequence[Sequence[Exchange]]  # the calls of each, on one side
Spot = tuple[str, str, str | None]  # a tool, a path, and the word before. None is for the length

CLOCK = re.compile(rf"{TIME}|(?<![\w.])1\d{{9}}(?:\d{{3}})*(?!\w)")
DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Variation:
    spot: Spot
    values: tuple[str, ...]
    """One for each repeat."""

    @property
    def is_clock(self) -> bool:
        return all(map(CLOCK.search, self.values))


class Side:
    """What the first three repeats show of one side's server."""

    def __init__(self, cases: Mapping[str, Repeats]) -> None:
        self._tools = {
            name: {each.call.tool for calls in repeats for each in calls}
            for name, repeats in cases.items()
        }
        self._found = {name: list(_variations(repeats)) for name, repeats in cases.items()}
        # A duration may agree by chance in one case, but hardly in all that call its tool.
        self._noise = {
            each.spot
            for found in self._found.values()
            for each in found
            if each.values[0] != each.values[2]
        }

    def swayed_by_order(self) -> set[str]:
        """A case amid the others never comes first, so it shows nothing, and goes with its like."""
        swayed = set()
        for name, found in self._found.items():
            for each in found:
                if each.spot in self._noise:
                    continue
                tool, _, word_before = each.spot
                if word_before is None:  # the server gives or withholds something
                    return set(self._found)
                swayed.add(name)
                if not all(map(DIGIT.search, each.values)):
                    swayed |= {other for other, tools in self._tools.items() if tool in tools}
        return swayed

    def is_swayed_by_repeating(self, repeats: Repeats) -> bool:
        """Tells whether something steady moved once a process had the same call again."""
        return any(not (each.spot in self._noise or each.is_clock) for each in _variations(repeats))


def has_value_of_process(repeats: Repeats) -> bool:
    """Tells whether something was new in each process, and the same in the repeats of the last."""
    return any(
        len(set(each.values[:FEWEST_REPEATS])) > 1 and len(set(each.values[FEWEST_REPEATS:])) == 1
        for each in _variations(repeats)
        if not each.is_clock
    )


def after_others(shared: Repeats, alone: Repeats) -> dict[tuple[str, str], tuple[str, str]]:
    """Returns what a case says alone, and what it twice said after other calls, by tool and path.

    An error is no noise, so once is enough for it.
    """
    first, _, third, *_ = among = [_words(calls) for calls in shared]
    usual, *again = map(_words, alone)
    found = {}
    for place in dict.fromkeys(place for each in (usual, *among) for place in each):
        _, tool, copy, steps = place
        was = usual.get(place, [])
        twice = [first] * (first.get(place) == third.get(place))
        for each in among if (copy, steps[:1]) == ("rest", ("error",)) else twice:
            now = each.get(place, [])
            is_steady = all(other.get(place, []) == was for other in again)
            if is_steady and CLOCK.sub("", " ".join(now)) != CLOCK.sub("", " ".join(was)):
                path = spell(steps[1:] if steps[0] == "data" else steps[:1])
                found[tool, path] = " ".join(was), " ".join(now)
    return found


def _variations(repeats: Repeats) -> Iterator[Variation]:
    said = [[each.reply and each.reply.message for each in calls] for calls in repeats]
    if all(each == said[0] for each in said):
        return
    found = [_words(calls) for calls in repeats]
    for place in dict.fromkeys(place for each in found for place in each):
        _, tool, _, steps = place
        rows = [each.get(place, []) for each in found]
        if all(row == rows[0] for row in rows):
            continue
        if len(set(map(len, rows))) > 1:
            yield Variation((tool, spell(steps), None), tuple(str(len(row)) for row in rows))
            continue
        before = ""
        for words in zip(*rows, strict=True):
            if len(set(words)) > 1:
                yield Variation((tool, spell(steps), before), words)
            elif not DIGIT.search(words[0]):
                before = words[0]


def _words(calls: Sequence[Exchange]) -> dict[tuple[int, str, str, Steps], list[str]]:
    """Returns the words of each value, by its call's index and tool, its copy and its path."""
    found: dict[tuple[int, str, str, Steps], list[str]] = defaultdict(list)
    for index, exchange in enumerate(calls):
        if not (reply := exchange.reply):
            continue
        parts: dict[str, object] = {
            copy: {"data": each.data, "prose": each.prose} for copy, each in reply.parsed.items()
        }
        parts["rest"] = {
            "error": reply.error and (reply.message.get("error") or True),
            "blocks": [block for block in reply.blocks if block.get("type") != "text"],
        }
        for copy, part in parts.items():
            for steps, value in leaves(part):
                # A key that is a random id would be a new path in each repeat.
                path = tuple("*" if _is_id(step) else step for step in steps)
                found[index, exchange.call.tool, copy, path] += WORD.findall(str(value))
    return found


def _is_id(step: str | int) -> bool:
    return isinstance(step, str) and is_id(step) and bool(DIGIT.search(step))
