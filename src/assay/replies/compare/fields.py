"""Which field of the candidate's rows is which of the baseline's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from assay.replies.compare.names import is_related, is_wrapped, squashed
from assay.replies.compare.rows import Pair, Row
from assay.replies.paths import Steps

Column = dict[int, str]
Holds = Callable[[Row, Steps, str], bool]

# Past this many pairs of unmatched fields, only equal names and equal values make a match.
MOST_TRIES = 20_000
SAMPLE = 40
FLAGS = {"true", "false", "0", "1"}


def columns_of(rows: Iterable[Row]) -> dict[Steps, Column]:
    """Gives each field's values by the number of their row. Empty cells are left out."""
    columns: dict[Steps, Column] = defaultdict(dict)
    for index, row in enumerate(rows):
        for name, value in row.cells.items():
            column = columns[name]
            if value:
                column[index] = value
    return columns


def match_fields(
    pairs: Sequence[Pair], before: dict[Steps, Column], after: dict[Steps, Column], holds: Holds
) -> dict[Steps, Steps]:
    """Matches fields one to one, so that a field cannot stand in for another with its values.

    Names come first: two fields that swapped their values were changed, not renamed.
    """
    matches = {name: name for name in before if name in after}

    def unmatched() -> tuple[list[Steps], list[Steps]]:
        taken = set(matches.values())
        return (
            [name for name in before if name not in matches and before[name]],
            [name for name in after if name not in taken and after[name]],
        )

    def match_equal(key: Callable[[Steps, Column], object]) -> None:
        old, new = unmatched()
        waiting = {mark: name for name in reversed(new) if (mark := key(name, after[name]))}
        for name in old:
            if (mark := key(name, before[name])) in waiting:
                matches[name] = waiting.pop(mark)

    def share(name: Steps, other: Steps) -> float:
        sample = list(islice(before[name], SAMPLE))
        kept = sum(holds(pairs[i][0], name, after[other].get(i, "")) for i in sample)
        return kept / len(sample)

    def is_wrapped_alone(name: Steps, other: Steps) -> bool:
        return is_wrapped(name, other) and sum(is_wrapped(n, other) for n in old) == 1

    def is_renamed(name: Steps, other: Steps) -> bool:
        """Goes by values alone, if they are telling and the new name is no other field's."""
        if share(name, other) <= 0.5:
            return False
        if any(is_related(rival, other) for rival in old if rival not in matches and rival != name):
            return False
        values = set(before[name].values())
        is_telling = not values <= FLAGS or (len(values) > 1 and len(before[name]) > 3)
        is_steady = any(name not in pairs[index][0].varies for index in before[name])
        return (is_telling and is_steady) or not squashed(name) or not squashed(other)

    match_equal(lambda name, _: squashed(name))
    match_equal(lambda name, column: (squashed(name[-1:]), *column.items()))
    tests: list[Callable[[Steps, Steps], bool]] = [
        is_wrapped_alone,
        lambda name, other: is_related(name, other) and share(name, other) == 1,
        lambda name, other: share(name, other) == 1 and is_renamed(name, other),
        lambda name, other: is_related(name, other) and share(name, other) > 0.5,
        is_renamed,
    ]
    for test in tests:
        old, new = unmatched()
        if len(old) * len(new) > MOST_TRIES:
            match_equal(lambda _, column: _fingerprint(column))
            break
        for name in old:
            for other in new:
                if test(name, other):
                    matches[name] = other
                    new.remove(other)
                    break
    return matches


def _fingerprint(column: Column) -> tuple[tuple[int, str], ...]:
    return () if set(column.values()) <= FLAGS else tuple(column.items())


def match_lists(pairs: Sequence[Pair]) -> dict[Steps, Steps | None]:
    """Matches each of the baseline's lists by its name, or else by the values that it holds."""
    before = dict.fromkeys(name for row, _ in pairs for name in row.lists)
    after = dict.fromkeys(name for _, row in pairs for name in row.lists)
    named = {squashed(name): name for name in after if squashed(name)}
    matches = {name: name for name in before if name in after and (squashed(name) or not name)}
    spare = [name for name in after if name not in matches]
    old = [name for name in before if name not in matches]
    if old and len(old) * len(spare) <= MOST_TRIES:
        held = {name: _held([row for _, row in pairs], name) for name in spare}
        offers = []
        for name in old:
            values = _held([row for row, _ in pairs], name)
            for other in spare:
                is_named = named.get(squashed(name)) == other or is_wrapped(name, other)
                shared = len(values & held[other]) / max(1, min(len(values), len(held[other])))
                if is_named or shared >= 0.3 or not values:
                    offers.append((is_named, shared, name, other))
        for *_, name, other in sorted(offers, key=lambda offer: offer[:2], reverse=True):
            if name not in matches and other in held:
                matches[name] = other
                del held[other]
    return {name: matches.get(name) for name in before}


def _held(rows: list[Row], name: Steps) -> set[str]:
    return {value for row in rows for item in row.lists.get(name, ()) for _, value in item.steady()}
