"""`summary.json`, and the lines that end a run."""

from pathlib import Path

from assay.model import Model
from assay.paths import RESULTS
from assay.report import words
from assay.report.inert import plain
from assay.verdicts.comparison import Comparison


class Summary(Model):
    comparisons: list[Comparison]


def sentences(comparisons: list[Comparison]) -> list[str]:
    lines = []
    for it in comparisons:
        lines += [words.sentence(it), *(f"  Note: {note}" for note in words.notes(it))]
    return [plain(line) for line in lines]


def closing_words(root: Path) -> str:
    lines = sentences(Summary.read(root / RESULTS / "summary.json").comparisons)
    return "\n".join([*lines, f"Report: {RESULTS / 'report.md'}"])
