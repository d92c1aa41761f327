"""Whether the rows of a list are in an order that still says the same."""

from collections.abc import Iterable
from itertools import pairwise

from assay.replies.compare.differences import Losses
from assay.replies.compare.fields import columns_of
from assay.replies.compare.names import pieces, squashed
from assay.replies.compare.rows import Pair, Row
from assay.replies.compare.volatile import measure
from assay.replies.paths import Steps

REORDERED = "A list has the same rows in another order. Nothing shows whether the order matters."
SEQUENCES = {
    *("steps", "lines", "frames", "stack", "trace", "path", "route", "args", "argv", "queue"),
    *("top", "ranking", "ranked", "sorted", "recent", "latest", "history", "timeline", "messages"),
}
SORTERS = {"sort", "sortby", "sortorder", "order", "orderby", "ordering", "direction", "reverse"}
RANKERS = {"search", "rank", "top", "recent", "latest", "history", "log", "logs"}
IDS = {"id", "key", "number"}
# Fewer values are often in order by chance.
FEWEST_SORTED = 4


def asks_for_order(tool: str, arguments: Iterable[str]) -> bool:
    """Tells by its names whether a call sorts or ranks its rows."""
    is_sorted = any(squashed((name,)) in SORTERS for name in arguments)
    return is_sorted or not RANKERS.isdisjoint(pieces((tool,)))


def compare_order(paired: list[Pair], path: Steps, is_asked: bool, losses: Losses) -> None:
    """Notes a new order as a change if the old one meant something, and else as a doubt."""
    if all(one.place < other.place for (_, one), (_, other) in pairwise(paired)):
        return
    old = [row for row, _ in paired]
    new = [row for row, _ in sorted(paired, key=lambda pair: pair[1].place)]
    are_numbers = all(measure(row.cells.get((), "")) is not None for row in old)
    is_named = bool(SEQUENCES.intersection(pieces(path[-2:])))
    if is_asked or is_named or are_numbers or _lost_its_sorting(old, new):
        was, now = next(pair for pair in zip(old, new, strict=True) if pair[0] is not pair[1])
        place = f"row {was.place + 1}: "
        losses.add(path, place + was.sample(), place + now.sample(), "")
    else:
        losses.doubt(REORDERED)


def _lost_its_sorting(old: list[Row], new: list[Row]) -> bool:
    """Tells whether the rows were sorted by a number or a time, and not just as they are stored."""
    is_lost = False
    for name, column in columns_of(old).items():
        values = list(column.values())
        if len(values) < len(old) or len(set(values)) < FEWEST_SORTED:
            continue
        if IDS.intersection(pieces(name[-1:])[-1:]) and _rises([(len(v), v) for v in values]):
            return False
        sizes = [size for value in values if (size := measure(value)) is not None]
        if len(sizes) == len(values) and (_rises(sizes) or _rises(sizes[::-1])):
            is_lost |= values != [row.cells[name] for row in new]
    return is_lost


def _rises(values: list[float] | list[tuple[int, str]]) -> bool:
    return values == sorted(values)
