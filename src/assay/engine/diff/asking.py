"""Asks which findings were meant."""

import sys
from collections.abc import Iterator, Sequence

from assay.judge.findings import Finding
from assay.report.diff.lines import line_of
from assay.report.parts import Paragraph, Report
from assay.report.terminal import terminal

ANSWERS = ("yes", "no", "all", "quit")


def meant(findings: Sequence[Finding]) -> Iterator[Finding]:
    """With no terminal, that is all of them. `all` and `quit` leave earlier answers standing."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        yield from findings
        return
    for at, finding in enumerate(findings):
        line = terminal(Report("", [Paragraph(line_of(finding))]))
        print(f"\n{at + 1} of {len(findings)}. {line}", file=sys.stderr)
        match _answer():
            case "yes":
                yield finding
            case "all":
                yield from findings[at:]
                return
            case "quit":
                return


def _answer() -> str:
    while True:
        question = "Is it meant? [y]es, [n]o, [a]ll that are left, [q]uit: "
        print(question, end="", file=sys.stderr, flush=True)
        typed = (sys.stdin.readline() or "quit").strip().lower()
        for answer in ANSWERS:
            if typed in (answer, answer[0]):
                return answer
