"""Finds numbers that the replays themselves move, such as the count of a table that a case fills.

Such a number varies, but is no noise. Both sides work on the same data, so the candidate's must
move in step with the baseline's.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from assay.judge.changes.record import Unsure
from assay.measure.receipts.conversation import Exchange
from assay.replies.compare.differences import TEXT
from assay.replies.compare.varying import FEWEST_REPEATS, TIME, UUID
from assay.replies.parsed import Parsed
from assay.replies.paths import Steps, leaves, spell

NUMBER = re.compile(rf"{TIME}|{UUID}|(?<![^\W_])((?:(?<!\w)-)?\d{{1,40}}(?:\.\d{{1,40}})?)(?!\w)")
CLOCK = 1e9  # from here on, a number may be seconds since 1970, which two replays can share
SIZE = -1
REASON = "it moves with each replay of the base, and the branch's does not keep step"

Place = tuple[str, int, str, Steps, int]  # a tool, which call of it, a copy, a path, which number
Trial = tuple[bool, Sequence[Exchange]]  # whether it is the baseline's, and its calls


def out_of_step(trials: Sequence[Trial]) -> list[Unsure]:
    """Takes a case's trials in the order in which they ran."""
    order = [is_baseline for is_baseline, _ in trials]
    old, new = (
        _series([calls for is_baseline, calls in trials if is_baseline == side])
        for side in (True, False)
    )
    drifting = {place: values for place, values in old.items() if _drifts(values)}
    for place, values in list(drifting.items()):
        if place in new and _keeps_step(values, new[place], order):
            del drifting[place], new[place]
    # The candidate may have another layout. Each of its numbers stands for one of the baseline's.
    spare = {place: values for place, values in new.items() if len(set(values)) > 1}
    lost: dict[tuple[str, str], None] = {}
    for place, values in drifting.items():
        like = (each for each in spare if each[0] == place[0])
        if twin := next((each for each in like if _keeps_step(values, spare[each], order)), None):
            del spare[twin]
        else:
            lost[place[0], spell(place[3] or TEXT)] = None
    return [Unsure(tool=tool, path=path, reason=REASON) for tool, path in lost]


def _series(trials: Sequence[Sequence[Exchange]]) -> dict[Place, list[float]]:
    """Returns the numbers that every trial has a place for."""
    found = [dict(_numbers(calls)) for calls in trials]
    places = [place for place in (found[0] if found else ()) if all(place in t for t in found)]
    return {place: [each[place] for each in found] for place in places}


def _numbers(calls: Sequence[Exchange]) -> Iterator[tuple[Place, float]]:
    made: Counter[str] = Counter()
    for exchange in calls:
        tool = exchange.call.tool
        made[tool] += 1
        copies = exchange.reply.parsed if exchange.reply else {}
        for copy, parsed in copies.items():
            # A branch may drop a copy that says the same as the other.
            if copy == "text" or parsed.data != copies["text"].data:
                for steps, index, number in _numbers_in(parsed):
                    yield (tool, made[tool], copy, steps, index), number


def _numbers_in(parsed: Parsed) -> Iterator[tuple[Steps, int, float]]:
    """The length of a list, and that of the text in lines, are among them."""
    sizes: dict[Steps, int] = {TEXT: len(parsed.prose.splitlines())}
    for steps, value in (*leaves(parsed.data), (TEXT, parsed.prose)):
        for depth, step in enumerate(steps):
            if isinstance(step, int):
                sizes[*steps[:depth], 0] = step + 1
        if value == []:
            sizes[*steps, 0] = 0
        for index, number in enumerate(filter(None, NUMBER.findall(str(value)))):
            yield steps, index, float(number)
    for steps, size in sizes.items():
        yield steps, SIZE, size


def _drifts(values: list[float]) -> bool:
    return len(set(values)) >= FEWEST_REPEATS and _is_sorted(values)


def _keeps_step(old: list[float], new: list[float], order: list[bool]) -> bool:
    sides = {True: iter(old), False: iter(new)}
    merged = [next(sides[is_baseline]) for is_baseline in order]
    may_rest = len(set(old)) < len(old) or min(old) >= CLOCK
    moves = all(one != other for one, other in pairwise(merged))
    return _is_sorted(merged) and (moves or may_rest)


def _is_sorted(values: list[float]) -> bool:
    return sorted(values) in (values, values[::-1])
