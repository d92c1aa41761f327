"""The report as Markdown, short enough to read in a pull request and to post as a comment."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from assay.base import escape
from assay.report.diff.content import report_of
from assay.report.diff.findings import Findings
from assay.report.diff.parts import Label, Line, Quoted, Section, Table, cut
from assay.report.numbers import plural

# These keep the visible part to 30 lines, and the whole under GitHub's 65,536 characters.
MOST_VISIBLE = 9
MOST_QUOTED = 240  # characters
MOST_FOLDED = 7_000  # characters, in each section


def markdown(findings: Findings) -> str:
    report = report_of(findings)
    sections = list(report.sections)
    if rest := report.attention[MOST_VISIBLE:]:
        sections.insert(0, Section(plural(len(rest), "more finding"), rest))
    blocks = [
        [f"### {escape.markdown(report.headline)}"],
        [_line(report.compared)],
        _list(report.attention[:MOST_VISIBLE]),
        [_line(report.advice)],
        _table(report.task),
        [_line(report.coverage)],
        [line for section in sections for line in _folded(section)],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if any(block)) + "\n"


def _folded(section: Section) -> Iterator[str]:
    lines = _table(section.table) or _list(section.lines)
    if not lines:
        yield f"<div>{section.title}</div>"
        return
    fit = sum(size <= MOST_FOLDED for size in accumulate(len(line) + 1 for line in lines))
    yield from (f"<details><summary>{section.title}</summary>", "", *lines[:fit], "")
    if fit < len(lines):
        yield from (f"And {len(lines) - fit:,} more, which `assay diff --json` lists.", "")
    yield "</details>"


def _list(lines: Sequence[Line]) -> list[str]:
    return [f"- {_line(line)}" for line in lines]


def _table(table: Table) -> list[str]:
    if not table:
        return []
    rows = [[escape.markdown(cut(cell, MOST_QUOTED)) for cell in row] for row in table]
    rows.insert(1, ["---", *["--:"] * (len(table[0]) - 1)])
    return [f"| {' | '.join(row)} |" for row in rows]


def _line(line: Line) -> str:
    return "".join(map(_span, line)).rstrip()


def _span(span: str) -> str:
    if isinstance(span, Quoted):
        return _code(span)
    return f"**{span}:** " if isinstance(span, Label) else escape.markdown(span)


def _code(text: str) -> str:
    """Nothing in a code span is markup, a link or a mention."""
    text = cut(escape.plain(text), MOST_QUOTED)
    if not text.strip():
        text = f'"{text}"'
    runs = {len(run) for run in re.findall("`+", text)}
    fence = "`" * min(set(range(1, len(runs) + 2)) - runs)
    return f"{fence} {text} {fence}" if runs else f"{fence}{text}{fence}"
