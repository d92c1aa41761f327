"""The lines that end a run."""

import textwrap
from collections.abc import Iterator

from assay.base.escape import plain
from assay.report.run.decision import Decision
from assay.report.run.rows import HEADER, heading, rows_of
from assay.report.run.terms import terms_in

WIDTH = 100


def terminal_lines(decision: Decision) -> list[str]:
    standing = max((len(candidate.standing) for candidate in decision.candidates), default=0)
    lines = [decision.headline()]
    for candidate in decision.candidates:
        lines.append(f"  {candidate.standing:{standing}}  {candidate.title}: {candidate.line()}")
    if decision.summary.comparisons:
        lines += ["", *_table(decision)]
    if asides := decision.asides():
        lines += ["", *asides]
    lines += ["", *textwrap.wrap(" ".join(terms_in(lines)), WIDTH)]
    return [plain(line) for line in lines]


def _table(decision: Decision) -> Iterator[str]:
    groups = [(each, list(rows_of(each))) for each in decision.candidates if each.cases]
    cells = [HEADER, *(row.cells for _, rows in groups for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if not any(row[-1] for row in cells[1:]):
        widths.pop()

    def aligned(row: tuple[str, ...]) -> str:
        return ("  " + "  ".join(map(str.ljust, row, widths))).rstrip()

    yield aligned(HEADER)
    for candidate, rows in groups:
        yield heading(candidate)
        for row in rows:
            yield aligned(row.cells)
            yield from (f"    {remark}" for remark in row.remarks)
