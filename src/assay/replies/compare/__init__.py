"""Says how the candidate's reply differs from the baseline's.

Two replies are the same only through the equivalences that the manual lists. Each way of reading
them keeps all that they say, so the reading that finds the least is as true as any.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from assay.replies.compare import layouts
from assay.replies.compare.across import settle
from assay.replies.compare.data import Table
from assay.replies.compare.differences import HARMLESS, Difference, Found, Item, Kind, spelt
from assay.replies.compare.maps import compare_maps
from assay.replies.compare.prose import Prose
from assay.replies.compare.readings import AS_TEXT, Reading, readings
from assay.replies.compare.rows import Layout, Row, mark, row_of
from assay.replies.compare.varying import FEWEST_REPEATS, Observation, is_id, is_in_range
from assay.replies.parsed import Parsed
from assay.replies.paths import Steps

__all__ = ["HARMLESS", "Difference", "Kind", "compare"]

GUESSES = (layouts.single, layouts.columns, layouts.keyed, layouts.joined)
# Not `labelled` for the baseline: its first column would turn into names, whose case is free.
OTHER_LAYOUTS: list[tuple[Layout, Layout]] = [
    *((layouts.plain, guess) for guess in (*GUESSES, layouts.labelled)),
    *((guess, layouts.plain) for guess in GUESSES),
    (layouts.single, layouts.single),
]


def compare(baseline: Sequence[Parsed], candidate: Sequence[Parsed]) -> list[Difference]:
    """Compares the repeats of one call. What any repeat of the candidate lost is lost."""
    old, new = _distinct(baseline), _distinct(candidate)
    if not old or not new or (new.keys() <= old.keys() and len(old) < FEWEST_REPEATS):
        return []
    repeats = _Repeats(list(old.values()))
    found = [repeats.compare(reply) for reply in new.values()]
    worst: dict[tuple[Kind, str], Difference] = {}
    for each in (each for one in (*found, _out_of_range(found)) for each in one.differences()):
        key = each.kind, each.path
        worst[key] = max(worst.get(key, each), each, key=lambda difference: difference.count)
    return list(worst.values())


def _distinct(replies: Sequence[Parsed]) -> dict[str, Parsed]:
    # Not by equality, for which true is 1.
    return {reply.source or f"{reply.data!r} {reply.prose}": reply for reply in replies}


class _Repeats:
    """The baseline's replies. Each reading is made once, so a place is one object throughout."""

    def __init__(self, replies: list[Parsed]) -> None:
        self._replies = replies
        self._row = cache(_marked)
        self._prose = cache(lambda repeats: Prose([repeat.prose for repeat in repeats]))

    def compare(self, reply: Parsed) -> Found:
        tries = self._tries(reply)
        best = next(tries)
        while best.weight() and (found := next(tries, None)):
            best = min(best, found, key=Found.weight)
        return best

    def _tries(self, reply: Parsed) -> Iterator[Found]:
        # Text tells less of what differs than data, unless only one side can be read as data.
        has_data = False
        for old, new in readings(self._replies, reply):
            has_data |= old[0].data is not None and new.data is not None
            found = self._try(old, new, layouts.plain, layouts.plain)
            if new.way != AS_TEXT or not (has_data and found.weight()):
                yield found
            if old[0].data and new.data and found.has_new_places:
                yield from (self._try(old, new, *pair) for pair in OTHER_LAYOUTS)

    def _try(self, old: tuple[Reading, ...], new: Reading, ours: Layout, theirs: Layout) -> Found:
        found = Found()
        before, after = self._row(old, ours), row_of(new.data, theirs, new.has_types)
        Table([(before, after)], found).compare()
        compare_maps([each.data for each in old], new.data, found)
        self._prose(old).compare(new.prose, found)
        found.has_new_places = not after.places() <= before.places()
        _note_parted_ids(found)
        settle(found, old[0], new)
        return found


def _marked(repeats: tuple[Reading, ...], layout: Layout) -> Row:
    first, *others = (row_of(each.data, layout, each.has_types) for each in repeats)
    if layout is not layouts.plain and any(row.places() != first.places() for row in others):
        return _marked(repeats, layouts.plain)  # or all that it reads unevenly would seem to vary
    for other in others:
        mark(first, other)
    return first


def _note_parted_ids(found: Found) -> None:
    """Two places that held one new id in each of the baseline's repeats must still agree."""
    firsts: dict[tuple[str, ...], tuple[Steps, str]] = {}
    for path, each in found.observed:
        where, value = firsts.setdefault(each.seen, (path, each.value))
        if value != each.value and all(map(is_id, each.seen)):
            found.add("changed", path, Item(f"the same as {spelt(where)}", "another", varies=True))


def _out_of_range(found: list[Found]) -> Found:
    places: dict[int, list[tuple[Steps, Observation]]] = defaultdict(list)
    for path, observation in (each for one in found for each in one.observed):
        places[id(observation.place)].append((path, observation))
    result = Found()
    result.totals = found[0].totals
    for observed in places.values():
        path, first = observed[0]
        values = [observation.value for _, observation in observed]
        if not is_in_range(values, first.seen):
            result.add("changed", path, Item(first.seen[0], values[0], varies=True))
    return result
