"""The place on the page that shows what a finding is about."""

from collections.abc import Iterable
from itertools import chain

from assay.base.paths import DIFF_PAGE
from assay.base.words import Line, Quoted
from assay.judge.findings import Finding, mark_of
from assay.judge.rules import all_rules
from assay.report.diff.result import DiffResult
from assay.report.parts import Pointer, Text

CALLS, CATALOG, COST = "calls", "catalog", "cost"


def edit_anchor(tool: str) -> str:
    return f"{CATALOG}-{mark_of(tool)}"


def edited_tools(result: DiffResult) -> list[str]:
    catalog = result.run.changes.catalog
    return list(dict.fromkeys(edit.tool for edit in catalog.edits)) if catalog else []


def pointer_to(finding: Finding, result: DiffResult) -> Pointer:
    subject = all_rules()[finding.rule].check.__module__.rpartition(".")[2]  # its file
    edited = edited_tools(result)
    if subject == COST and not finding.tool and not result.run.task_failed:
        return Pointer("See the cost", COST)
    if subject == CATALOG and edited:
        anchor = edit_anchor(finding.tool) if finding.tool in edited else CATALOG
        return Pointer("See the catalog", anchor)
    calls = [
        call.entry
        for call in result.calls
        if finding.tool in ("", call.entry.tool)
        and (call.entry.case in finding.cases if finding.cases else finding.tool)
    ]
    if not calls:
        return Pointer("See the calls", CALLS)
    # A finding's sample is from its first case.
    best = min(calls, key=lambda it: (not it.differs, it.case not in finding.cases[:1]))
    return Pointer("See the replies", best.anchor)


def linked(lines: Iterable[tuple[Finding, Line]], result: DiffResult) -> list[Text]:
    return [[*line, pointer_to(finding, result)] for finding, line in lines]


def where_to_look(result: DiffResult) -> Line:
    """Names the page, and the command for the call that matters most."""
    differing = {call.entry.anchor: call.entry for call in result.calls if call.entry.differs}
    page = ["Before and after, side by side: ", Quoted(DIFF_PAGE)]
    if not differing:
        return [*page, "."] if edited_tools(result) else []
    anchors = chain((pointer_to(it, result).anchor for it in result.findings), differing)
    first = next(differing[anchor] for anchor in anchors if anchor in differing)
    return [*page, ". For one call: ", Quoted(first.command()), "."]
