"""Which stretch of a text belongs to which path."""

from collections.abc import Iterable
from itertools import accumulate, chain

from assay.cost.fields.field import ROW
from assay.replies.paths import is_row

Piece = tuple[str, str, str]
"""A value between what leads up to it, such as its indentation and key, and what follows it."""

DEEPEST = 32


class Slot:
    """A path in one text."""

    __slots__ = ("below", "by_head", "depth", "index", "values")

    def __init__(self, index: int, depth: int) -> None:
        self.index = index
        self.depth = depth
        self.below: dict[str | int, Slot] = {}
        self.by_head: dict[str, Slot] = {}  # saves reading a key again in each row
        self.values: list[str] = []


class Marks:
    """The pieces of a text. One that starts within another takes the rest of that one's value."""

    def __init__(self) -> None:
        self.root = Slot(0, 0)
        self.places = 1
        self.starts: list[int] = []
        """Three for each piece."""
        self.owners: list[Slot] = []
        """One for each piece."""

    def below(self, place: Slot, step: str | int) -> Slot:
        """Returns the place one step down. What is deeper than `DEEPEST` stays at that depth."""
        if place.depth >= DEEPEST:
            return place
        is_id = isinstance(step, str) and is_row(step)
        child = place.below.get(ROW if is_id else step)
        if child is None:
            child = place.below[ROW if is_id else step] = Slot(self.places, place.depth + 1)
            self.places += 1
        if is_id:
            child.values.append(str(step))
        return child

    def add(self, start: int, pieces: Iterable[Piece], owners: Iterable[Slot]) -> None:
        """Adds pieces that follow one another from `start`."""
        self.starts += accumulate(map(len, chain.from_iterable(pieces)), initial=start)
        self.starts.pop()
        self.owners += owners
