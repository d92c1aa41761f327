"""Phrases that several rules share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from assay.base.words import Line, Quoted, plural, quoted_list
from assay.judge.changes.record import Located, Problem
from assay.judge.findings import mark_of
from assay.judge.rules import Seen

CALLS = Quoted(".assay/calls.yaml")
SETTINGS = Quoted(".assay/config.yaml")
ONLY_IN = {None: "", "structured": ", only in structuredContent", "text": ", only in the text"}
L = TypeVar("L", bound=Located)


def by_cause(found: Iterable[L]) -> Iterator[list[L]]:
    """Groups what happened to one object as a whole."""
    groups: dict[tuple[str, str], list[L]] = {}
    for each in found:
        groups.setdefault((each.tool, each.within or each.path), []).append(each)
    return iter(groups.values())


def located(group: Sequence[Located], said: Line) -> Seen:
    """Says something of one path, or of the object that holds several."""
    first = group[0]
    path = first.within if len(group) > 1 else first.path
    extent = f"{first.count:,} of {first.of:,}" if len(group) == 1 else plural(len(group), "field")
    where = [" ", Quoted(path), f" ({extent}{ONLY_IN[first.only_in]})"]
    cases = list(dict.fromkeys(case for each in group for case in each.cases))
    marks = [mark_of(each.path + m) if len(group) > 1 else m for each in group for m in each.marks]
    return Seen(
        [Quoted(first.tool), *where, *said],
        first.tool,
        path,
        cases,
        size=sum(each.count for each in group),
        marks=marks,
        places=[each.path for each in group],
    )


def problem(found: Problem) -> Seen:
    subject = Quoted(found.tool) if found.tool else "the server"
    line = [subject, *in_cases(found.cases), ": ", Quoted(found.reason)]
    return Seen(line, found.tool, cases=found.cases, marks=list(map(mark_of, found.cases)))


def in_cases(cases: Sequence[str]) -> Line:
    return [" (in ", *quoted_list(cases, 1), ")"] if cases else []
