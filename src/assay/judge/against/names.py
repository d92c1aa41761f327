"""Tells from their paths which files hold the same task."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product, takewhile
from pathlib import Path

from assay.judge.against.runs import plainly

WORD = re.compile(r"[^\W\d_]+|\d+")
REPEAT = re.compile(r"(?<![^\W_])(?:run|rep|repeat|trial|attempt|try|seed|r)[-_ .]?\d+(?![^\W_])")
LAST_NUMBER = re.compile(r"(?<![^\W_])(\d+)\)?$")
MOST_SHARED = 8  # words at either end of a name that all of a side's files may share

Words = tuple[str, ...]
Names = dict[Path, Words]


def words(text: str) -> Words:
    return tuple(word.lstrip("0") or "0" for word in WORD.findall(plainly(text)))


def repeat_in(path: Path) -> str | None:
    """Returns the 3 of run3."""
    found = REPEAT.findall(str(path).casefold())
    return words(found[-1])[-1] if found else None


def in_order(path: Path) -> tuple[list[tuple[int, str]], Path]:
    """Puts run2 before run10."""
    return [(len(word) * word.isdecimal(), word) for word in words(str(path))], path


def task_names(old: Collection[Path], new: Collection[Path]) -> tuple[Names, Names]:
    """A task's name is what differs among a side's paths, apart from the number of a repeat.

    A side with fewer tasks may share more words, so it keeps those that make most names match.
    """
    readings = [[(names, set(names.values())) for names in _readings(side)] for side in (old, new)]
    (before, _), (after, _) = max(product(*readings), key=lambda two: _match(two[0][1], two[1][1]))
    return before, after


def _match(before: set[Words], after: set[Words]) -> int:
    # Having no name is a match only where each side is of one task.
    return 1 if before == after == {()} else len(before & after - {()})


def _readings(paths: Collection[Path]) -> Iterator[Names]:
    """Yields the names without the words that they all begin or end with, and then with more."""
    whole = _without_repeats(paths)
    head = _shared_start(whole.values())
    tail = _shared_start(name[::-1] for name in whole.values())
    is_one_task = len(set(whole.values())) == 1
    starts = range(head, max(head - MOST_SHARED * (1 + is_one_task), 0) - 1, -1)
    ends = range(tail, -1, -1)[: None if is_one_task else MOST_SHARED]
    for start, end in product(starts, ends):
        yield {path: name[start : len(name) - end] for path, name in whole.items()}


def _without_repeats(paths: Collection[Path]) -> Names:
    texts = {path: _without_extension(path).casefold() for path in paths}
    marked = {path: words(REPEAT.sub("", text)) for path, text in texts.items()}
    if len(set(marked.values())) < len(marked):
        return marked
    # A bare number counts repeats in a-1, a-2, b-1 and b-2, but tasks in task-1 and task-2.
    shared = _shared_start(Path(text).parts[::-1] for text in texts.values())
    bare: Names = {}
    numbers: dict[Words, set[int]] = {}
    for path, text in texts.items():
        own = "/".join(Path(text).parts[: -shared or None])
        if not (number := LAST_NUMBER.search(own)):
            return marked
        bare[path] = words(own[: number.start()])
        numbers.setdefault(bare[path], set()).add(int(number[1]))
    counts_up = all(min(seen) <= 1 for seen in numbers.values())
    return bare if len(numbers) > 1 and counts_up else marked


def _shared_start(names: Iterable[Sequence[str]]) -> int:
    return len(list(takewhile(lambda same: len(set(same)) == 1, zip(*names, strict=False))))


def _without_extension(path: Path) -> str:
    return str(path.with_suffix("") if path.suffix[1:].isalpha() else path)
