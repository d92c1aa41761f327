"""Says which values of the baseline's reply the candidate's reply dropped or changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from assay.replies.compare import layouts
from assay.replies.compare.data import DataComparison
from assay.replies.compare.differences import Difference, Differences, Losses
from assay.replies.compare.names import pieces
from assay.replies.compare.prose import compare_prose, without_data
from assay.replies.compare.rows import Layout, Row, row_of
from assay.replies.compare.volatile import Noise, mark, ticking
from assay.replies.parsed import Parsed
from assay.replies.paths import Steps
from assay.replies.read import read

__all__ = ["Difference", "Differences", "compare"]

Shape = set[tuple[Steps, Steps]]
"""The path of each list of rows with the name of each field that has a value there."""


def compare(
    baseline: Sequence[Parsed],
    candidate: Sequence[Parsed],
    *,
    when: float | None = None,
    builds: Sequence[tuple[str, str]] = (),
    is_ordered: bool = False,
) -> Differences:
    """Compares the repeats of one call. What any repeat of the candidate lost is lost.

    `when` is the Unix time of a trial, by which a clock's reading is known. `builds` pairs what
    names the baseline's build with what names the candidate's: their folders and versions.
    `is_ordered` says that the call asked for its rows in some order.
    """
    old, new = _distinct(baseline), _distinct(candidate)
    unseen = [reply for text, reply in new.items() if text not in old]
    if not old or not unseen:
        return Differences()
    noise = Noise(when, builds, ticking(list(new)))
    repeats = list(old.values())

    @cache
    def marked(layout: Layout) -> Row:
        return mark(row_of(repeats[0].data, layout), (row_of(r.data, layout) for r in repeats[1:]))

    found = []
    for reply in unseen:
        plain = row_of(reply.data)
        best = _compare(repeats, marked(layouts.plain), reply, plain, noise, is_ordered)
        shapes = _shape(marked(layouts.plain)), _shape(plain)
        for ours, theirs in _guesses(*shapes):
            if not best.size():
                break
            before = marked(ours)
            after = plain if theirs is layouts.plain else row_of(reply.data, theirs)
            if (_shape(before), _shape(after)) != shapes:
                losses = _compare(repeats, before, reply, after, noise, is_ordered)
                # A wrong guess must not win by finding the words of what was lost elsewhere.
                if losses.size() < best.size() and losses.in_text <= best.in_text:
                    best = losses
        found.append(best.differences())
    return Differences(
        _worst([difference for one in found for difference in one.dropped]),
        _worst([difference for one in found for difference in one.changed]),
        list(dict.fromkeys(sentence for one in found for sentence in one.unsure)),
    )


def _distinct(replies: Sequence[Parsed]) -> dict[str, Parsed]:
    # Not by equality, for which true is 1.
    return {f"{reply.data!r} {reply.prose}": reply for reply in map(_unwrapped, replies)}


def _unwrapped(reply: Parsed) -> Parsed:
    """Reads the text in `{"result": text}`, which is how the Python SDK structures a string."""
    match reply.data:
        case {"result": str(text)} if len(reply.data) == 1 and not reply.prose:
            return read(text)
    return reply


def _shape(row: Row) -> Shape:
    return {(path, name) for path, part in row.walk() for name, cell in part.cells.items() if cell}


def _guesses(before: Shape, after: Shape) -> Iterator[tuple[Layout, Layout]]:
    """Yields other ways to read the two sides, if the candidate has values in new places."""
    if before and after - before:
        for layout in layouts.GUESSES:
            yield layouts.plain, layout
            yield layout, layouts.plain
        # Not the baseline: its first column would turn into names, which are free to change.
        yield layouts.plain, layouts.labelled


def _compare(
    repeats: list[Parsed], before: Row, reply: Parsed, after: Row, noise: Noise, is_ordered: bool
) -> Losses:
    losses = Losses()
    data = DataComparison(noise, losses, (repeats[0].format, reply.format), is_ordered)
    data.pair_up([(before, after)])
    texts = [repeat.prose for repeat in repeats]
    spare: Counter[str] = Counter()
    if texts[0]:
        # What prose said may now be a value, or the name of a new field.
        spare = data.spare_words(after)
        for path, name in _shape(after) - _shape(before):
            spare.update(pieces(path + name))
    prose, moved = without_data(repeats[0], reply.prose)
    data.seek(compare_prose(texts, prose, spare, noise, is_ordered, losses) + moved)
    return losses


def _worst(differences: list[Difference]) -> list[Difference]:
    """Keeps for each path the repeat that lost the most."""
    worst: dict[str, Difference] = {}
    for difference in differences:
        if difference.path not in worst or difference.count > worst[difference.path].count:
            worst[difference.path] = difference
    return list(worst.values())
