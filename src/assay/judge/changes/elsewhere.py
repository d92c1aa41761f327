"""Finds what a task still gets from its other calls.

A value counts only in a reply that is shown to be about the same thing, and the comparator says
whether it is the same there.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from assay.base.schema import Json
from assay.judge.changes.playback import Playback, given
from assay.replies.arguments import arguments_of
from assay.replies.compare import HARMLESS, Difference, compare
from assay.replies.difference import parts_of
from assay.replies.parsed import Parsed
from assay.replies.paths import leaves
from assay.replies.reply import Call, Copy, Reply, compact
from assay.replies.trace.traces import is_id_name, text_of

COPIES: tuple[Copy, ...] = ("structured", "text")
OWN_IDS = ("id", "uuid", "guid", "sha", "number", "key")  # `customer_id` is another thing's
NAMES = ("name", "title")
Read = dict[Copy, Parsed]


@dataclass(frozen=True, eq=False)
class Answered:
    call: Call
    copies: Read


class Elsewhere:
    """The calls of one trial of the candidate, beside those of one of the baseline."""

    def __init__(
        self, baseline: Playback, candidate: Playback, unnamed: Callable[[Reply], Reply]
    ) -> None:
        self._baseline = baseline
        self._candidate = candidate
        self._unnamed = unnamed
        self._besides = cache(self._given_besides)

    def recovered(self, old: Sequence[Reply], call: Call, own: Reply) -> dict[str, Call]:
        """Returns the paths that a call's own reply dropped, each with the call that gives it."""
        before, mine = list(map(self._read, old)), self._read(own)
        completed = list(self._completed(call, mine))
        lost = _losses(before, mine) if completed else []
        found: dict[str, Call] = {}
        for source, whole in completed:
            left = _losses(before, whole)
            if _items(left) <= _items(lost):  # or it is about something else
                paths = {each.path for each in lost if each.kind == "dropped"}
                found = dict.fromkeys(paths - {each.path for each in left}, source) | found
        return found

    def not_given(self, old: Sequence[Reply], avoided: Call) -> list[Difference] | None:
        """Returns what only an avoided call gave, or None if no reply stands in for it."""
        before = list(map(self._read, old))
        wanted = _fields(before[0]["structured"].data)
        tries = []
        for part in self._stand_ins(avoided):
            left = list(filter(_is_lacking, _losses(before, dict.fromkeys(COPIES, part))))
            if not left or _fields(part.data) & wanted:
                tries.append(left)
        return min(tries, key=lambda left: sum(each.count for each in left), default=None)

    def _read(self, reply: Reply) -> Read:
        return {copy: given(self._unnamed(reply), copy) for copy in COPIES}

    def _answered(self, trial: Playback) -> list[Answered]:
        uses = trial.task.uses
        return [
            Answered(u.call, self._read(u.reply)) for u in uses if u.reply and not u.reply.error
        ]

    @cached_property
    def _before(self) -> list[Answered]:
        return self._answered(self._baseline)

    @cached_property
    def _after(self) -> list[Answered]:
        return self._answered(self._candidate)

    @cached_property
    def _things(self) -> dict[tuple[Copy, str], list[tuple[Call, Json]]]:
        found = defaultdict(list)
        for other in self._after:
            for copy, parsed in other.copies.items():
                for thing in _objects(parsed.data):
                    if identity := _identity(thing):
                        found[copy, identity].append((other.call, thing))
        return found

    def _completed(self, call: Call, mine: Read) -> Iterator[tuple[Call, Read]]:
        """Yields the reply as other calls complete it, with the first of them."""
        for other in self._after:
            if self._asks_again(call, other.call):
                yield other.call, other.copies
                pairs = {copy: (mine[copy], other.copies[copy].data) for copy in COPIES}
                if all(_agree(own.data, more) for own, more in pairs.values()):
                    yield other.call, {c: _with(a, b | a.data) for c, (a, b) in pairs.items()}
        sources: list[Call] = []

        def filled(value: Any, copy: Copy) -> Any:
            if isinstance(value, list):
                return [filled(item, copy) for item in value]
            if not isinstance(value, dict):
                return value
            whole = {key: filled(item, copy) for key, item in value.items()}
            for source, thing in self._things.get((copy, _identity(value)), []):
                # The same tool with other arguments may speak of another day, or another currency.
                if source.tool != call.tool and _agree(value, thing) and thing.keys() - whole:
                    sources.append(source)
                    whole = thing | whole
            return whole

        joined = {copy: _with(own, filled(own.data, copy)) for copy, own in mine.items()}
        if sources:
            yield sources[0], joined

    def _asks_again(self, call: Call, other: Call) -> bool:
        """Tells whether a call repeats another with more arguments, for the candidate's sake."""
        more = other.args.keys() - call.args.keys()
        if other.tool != call.tool or not more:
            return False
        if any(other.args.get(name) != value for name, value in call.args.items()):
            return False
        known = arguments_of(self._baseline.tools.get(call.tool, {}))
        return more.isdisjoint(known) or all(each.call != other for each in self._before)

    def _given_besides(self, tool: str) -> tuple[list[Parsed], set[str], set[tuple[str, str]]]:
        """Returns the replies of the baseline's other tools, with their values and fields."""
        replies = [each.copies["structured"] for each in self._before if each.call.tool != tool]
        values = {text_of(value) for each in replies for _, value in leaves(each.data)}
        return replies, values, {field for each in replies for field in _fields(each.data)}

    def _stand_ins(self, avoided: Call) -> Iterator[Parsed]:
        """Yields the parts of the candidate's replies that are about what the call asked for."""
        earlier, told, old_fields = self._besides(avoided.tool)
        subject = {
            text
            for name, value in avoided.args.items()
            if isinstance(value, str | int) and not isinstance(value, bool)
            if (text := text_of(value)) and (text in told or is_id_name(name))
        }
        for other in self._after:
            parsed = other.copies["structured"]
            asked = _texts(other.call.args)
            if other.call.tool == avoided.tool:
                # The opt-in may have become the default. Any other call asks about another thing.
                if all(avoided.args.get(name) == it for name, it in other.call.args.items()):
                    yield parsed
                continue
            if subject <= asked and parsed not in earlier and not isinstance(parsed.data, dict):
                yield parsed
            for thing in _objects(parsed.data):
                own = {key: thing[key] for key in OWN_IDS if key in thing}
                if subject and subject <= _texts(own) and not all(map(str.isdigit, subject)):
                    yield Parsed("json", thing, "")
                elif (subject and subject <= _texts(thing)) or (
                    subject <= asked and thing is parsed.data
                ):
                    # What the baseline gave here as well did not take the call's place.
                    is_named = bool(subject) and subject <= _texts(own)
                    new = {
                        key: value
                        for key, value in thing.items()
                        if (key, compact(value)) not in old_fields
                        or _texts({key: value}) & subject
                        or (is_named and key in NAMES)
                    }
                    yield Parsed("json", new, "")
                    lists = [value for value in new.values() if isinstance(value, list)]
                    yield from (Parsed("json", rows, "") for rows in lists if rows)


def _losses(before: Sequence[Read], after: Read) -> list[Difference]:
    found = (each for c in COPIES for each in compare([old[c] for old in before], [after[c]]))
    return list(dict.fromkeys(each for each in found if each.kind not in HARMLESS))


def _is_lacking(each: Difference) -> bool:
    """A longer list, as of two pages in one, still has the rows of the shorter."""
    is_longer = all(item.after.partition(" ")[2].startswith("rows, with ") for item in each.items)
    return not (each.kind == "changed" and each.path.endswith("[]") and is_longer)


def _items(differences: list[Difference]) -> set[object]:
    return {(each.kind, each.path, item) for each in differences for item in each.items}


def _with(parsed: Parsed, data: Any) -> Parsed:
    return Parsed(parsed.format, data, parsed.prose)


def _objects(data: Any) -> Iterator[Json]:
    waiting = [data]
    for value in waiting:
        waiting += parts_of(value)
        if isinstance(value, dict):
            yield value


def _fields(data: Any) -> set[tuple[str, str]]:
    return {(key, compact(value)) for thing in _objects(data) for key, value in thing.items()}


def _texts(thing: Json) -> set[str]:
    return {text_of(value) for value in thing.values() if isinstance(value, str | int)}


def _identity(thing: Json) -> str:
    """Things of all kinds are numbered from 1, so a number needs the thing's name beside it."""
    own, name = (
        next((text_of(thing[key]) for key in keys if isinstance(thing.get(key), str | int)), "")
        for keys in (OWN_IDS, NAMES)
    )
    if own.isdigit():
        return name and f"{own} {name}"
    return own


def _agree(one: Any, other: Any) -> bool:
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return False
    return all(one[key] == other[key] for key in one.keys() & other.keys())
