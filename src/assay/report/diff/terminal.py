"""The report as plain text."""

from collections.abc import Sequence

from assay.base.escape import plain
from assay.report.diff.content import report_of
from assay.report.diff.findings import Findings
from assay.report.diff.parts import Label, Line, Table, cut

MOST_LINES = 40  # of one list or table
MOST_QUOTED = 2_000  # characters, enough for the end of a traceback
MOST_IN_CELL = 60


def terminal(findings: Findings) -> str:
    report = report_of(findings)
    blocks = [
        [report.headline, _line(report.compared)],
        _indented([_line(line) for line in report.attention]),
        [_line(report.advice)],
        _table(report.task),
    ]
    for section in report.sections:
        lines = _table(section.table) or [_line(line) for line in section.lines]
        blocks.append([section.title, *_indented(lines)])
    blocks.append([_line(report.coverage)])
    return "\n\n".join("\n".join(block) for block in blocks if any(block))


def _indented(lines: Sequence[str]) -> list[str]:
    shown = list(lines[:MOST_LINES])
    if len(lines) > MOST_LINES:
        shown.append(f"And {len(lines) - MOST_LINES:,} more, which --json lists.")
    return [f"  {line}" for line in shown]


def _table(table: Table) -> list[str]:
    rows = [[cut(plain(cell), MOST_IN_CELL) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        for name, *figures in rows
    ]


def _line(line: Line) -> str:
    return "".join(map(_span, line)).rstrip()


def _span(span: str) -> str:
    if isinstance(span, Label):
        return f"{span}: "
    # The bar keeps a server's line from passing for ours, and `##[` starts a command in a CI log.
    text = cut(plain(span, keep="\n"), MOST_QUOTED).replace("##[", "## [")
    return text.replace("\n", "\n    | ") or '""'
