"""Phrases that several rules share."""

from collections.abc import Sequence

from assay.base.words import Line, Quoted, quoted_list
from assay.judge.changes.record import Changed, Dropped, Problem
from assay.judge.rules import Seen

CALLS = Quoted(".assay/calls.yaml")
SETTINGS = Quoted(".assay/config.yaml")
ONLY_IN = {None: "", "structured": ", only in structuredContent", "text": ", only in the text"}


def place(loss: Dropped | Changed) -> Line:
    path = [" ", Quoted(loss.path)] if loss.path else []
    return [Quoted(loss.tool), *path, f" ({loss.count:,} of {loss.of:,}{ONLY_IN[loss.only_in]})"]


def was(dropped: Dropped) -> Line:
    return [*place(dropped), ": was ", Quoted(dropped.sample)]


def problem(found: Problem) -> Seen:
    subject = Quoted(found.tool) if found.tool else "the server"
    line = [subject, *in_cases(found.cases), ": ", Quoted(found.reason)]
    return Seen(line, found.tool, cases=found.cases)


def in_cases(cases: Sequence[str]) -> Line:
    return [" (in ", *quoted_list(cases, 1), ")"] if cases else []
