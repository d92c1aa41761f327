"""Phrases that several rules share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from assay.base.words import Line, Quoted, plural, quoted_list
from assay.judge.changes.record import Located, Observed, Problem
from assay.judge.evidence import Replayed
from assay.judge.findings import mark_of
from assay.judge.rules import Seen

CALLS = Quoted(".assay/calls.yaml")
SETTINGS = Quoted(".assay/config.yaml")
ONLY_IN = {"structured": "only in structuredContent", "text": "only in the text"}
L = TypeVar("L", bound=Located)


def by_cause(found: Iterable[L]) -> Iterator[list[L]]:
    """Groups what happened to one object as a whole."""
    groups: dict[tuple[str, str], list[L]] = {}
    for each in found:
        groups.setdefault((each.tool, each.within or each.path), []).append(each)
    return iter(groups.values())


def located(
    run: Replayed,
    group: Sequence[Located],
    said: Line,
    is_sized: bool = False,
    is_counted: bool = True,
) -> Seen:
    """Says something of one path, or of the object that holds several."""
    first = group[0]
    path = first.within if len(group) > 1 else first.path
    facts: list[Line] = []
    if len(group) > 1:
        facts.append([plural(len(group), "field")])
    elif is_counted and first.of > 1:
        facts.append([f"{first.count:,} of {first.of:,}"])
    if first.only_in:
        facts.append([ONLY_IN[first.only_in]])
    if is_sized and (tokens := sum(each.tokens for each in group)):
        of = " of values" if path.endswith("[]") else ""  # the keys of rows are not counted
        facts.append([f"about {plural(tokens, 'token')}{of}"])
    where = [" ", Quoted(path), *_in_brackets([*facts, *_calls(run, group)])]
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


def problem(run: Replayed, found: Problem) -> Seen:
    subject = Quoted(found.tool) if found.tool else "the server"
    line = [subject, *in_call(run, found), ": ", Quoted(found.reason)]
    return Seen(line, found.tool, cases=found.cases, marks=list(map(mark_of, found.cases)))


def in_call(run: Replayed, found: Observed) -> Line:
    return _in_brackets(list(_calls(run, [found])))


def _calls(run: Replayed, group: Sequence[Observed]) -> Iterator[Line]:
    """Names the case, and the arguments if only some of the tool's calls show it."""
    if cases := list(dict.fromkeys(case for each in group for case in each.cases)):
        yield ["in case ", *quoted_list(cases, 1)]
    calls = list(dict.fromkeys(args for each in group for args in each.calls))
    if calls and any(t == group[0].tool and args not in calls for t, args in run.changes.compared):
        yield ["called with ", *quoted_list(calls, 1)]


def _in_brackets(facts: Sequence[Line]) -> Line:
    spans = [span for fact in facts for span in (", ", *fact)][1:]
    return [" (", *spans, ")"] if spans else []


def in_cases(cases: Sequence[str]) -> Line:
    return [" (in case ", *quoted_list(cases, 1), ")"] if cases else []
