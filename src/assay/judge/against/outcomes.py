"""Reads which answers were right, from a user's table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from assay.judge.against.names import Words, repeat_in, words
from assay.judge.against.pairing import TaskRuns
from assay.judge.against.runs import Run, plainly
from assay.spec.tables import Row, Table

# The headings that a column may have.
FILE, TASK = ("file", "path", "transcript"), ("task", "question", "case")
SIDE, REPEAT = ("side", "arm"), ("run", "repeat", "pair")
OLD, NEW = ("old", "baseline", "before", "against"), ("new", "candidate", "after")

Key = tuple[tuple[str, ...], str | Words]  # a column, and what a cell of it may say of a run


@dataclass
class Outcomes:
    correct: dict[Run, bool | None]
    """A run that the table leaves out is ungraded."""
    for_both_sides: int
    """How many rows grade runs of both sides at once."""


def read_outcomes(path: Path, tasks: Sequence[TaskRuns]) -> Outcomes:
    table = Table(path, ["correct"])
    if not table.headings.keys() & {*FILE, *TASK}:
        table.fail(None, "there is no column 'file' or 'task'. Add one, to name each row's runs.")
    index: dict[Key, set[Run]] = {}
    for task in tasks:
        for side, runs in ((OLD, task.old), (NEW, task.new)):
            for number, run in enumerate(runs, 1):
                for key in _keys(run, task.name, side, number):
                    index.setdefault(key, set()).add(run)

    old = {run for task in tasks for run in task.old}
    rows: dict[Run, Row] = {}
    for_both_sides = 0
    for row in table.rows:
        correct = table.truth(row, "correct")
        found = _runs_named(row, index, path.parent)
        if found & old and found - old:
            if file := _cell(row, FILE):
                table.fail(row.line, f"'{file}' is on both sides. Give more of its path.")
            for_both_sides += 1
        for run in sorted(found, key=lambda run: run.label):
            first = rows.setdefault(run, row)
            if table.truth(first, "correct") != correct:
                table.fail(
                    row.line,
                    f"it and row {first.line} disagree on {run.label}. Tell them apart with a "
                    "column 'file', or with 'side' (old or new) and 'run'.",
                )
    if not rows:
        example = next(run for task in tasks for run in task.new)
        table.fail(None, f"no row names one of these runs. Write a file as in {example.file}.")
    return Outcomes({run: table.truth(row, "correct") for run, row in rows.items()}, for_both_sides)


def _keys(run: Run, task: str, side: Sequence[str], number: int) -> Iterator[Key]:
    """Any stretch of a run's path may name its file, and any part its task or its side."""
    for path in {run.path, run.path.with_suffix(""), run.file.resolve()}:
        parts = [part.casefold() for part in path.parts[1:]]
        for start, part in enumerate(parts):
            yield from ((column, words(part)) for column in (TASK, SIDE))
            yield from (
                (FILE, "/".join(parts[start : end + 1])) for end in range(start, len(parts))
            )
    yield from ((TASK, words(task)), (TASK, plainly(task)))
    yield from ((SIDE, (name,)) for name in side)
    yield REPEAT, repeat_in(run.path) or str(number)


def _runs_named(row: Row, index: dict[Key, set[Run]], folder: Path) -> set[Run]:
    def runs(column: tuple[str, ...], *spellings: str | Words) -> set[Run]:
        return next((index[column, each] for each in spellings if (column, each) in index), set())

    found = []
    if file := _cell(row, FILE).replace("\\", "/"):
        paths = [(folder / file).resolve(), Path(file).resolve(), Path(file)]
        found.append(runs(FILE, *(path.as_posix().casefold().lstrip("/") for path in paths)))
        if len(found[0]) <= 1:  # the other columns may then be the user's own
            return found[0]
    if task := _cell(row, TASK):
        found.append(runs(TASK, plainly(task), words(task)))
    if not found:
        return set()
    if side := _cell(row, SIDE):
        found.append(runs(SIDE, words(side)))
    if repeat := words(_cell(row, REPEAT)):  # as run3, 3 or 3.00
        found.append(runs(REPEAT, next(filter(str.isdecimal, repeat), "")))
    return set.intersection(*found)


def _cell(row: Row, headings: Sequence[str]) -> str:
    return next(filter(None, (row[heading] for heading in headings)), "")
