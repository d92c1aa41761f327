"""`summary.json`, and the lines that end a run."""

from collections.abc import Sequence
from pathlib import Path

from assay.grades.format import Grades
from assay.model import Model
from assay.paths import RESULTS
from assay.report import words
from assay.report.inert import plain
from assay.report.probes import Probe, probe
from assay.verdicts.comparison import Comparison


class Summary(Model):
    comparisons: list[Comparison]
    probes: list[Probe] = []
    unverified: list[str] = []
    """Cases that did not run, because their optional artifact could not be fetched."""

    def asides(self) -> list[str]:
        lines = []
        for it in self.probes:
            result = "passed" if it.passed else "FAILED"
            lines.append(f"{words.title(it)}: the probe of {it.candidate} {result}: {it.reason}.")
        return lines + [
            f"{case}: unverified, as its artifact could not be fetched." for case in self.unverified
        ]

    def lines(self) -> list[str]:
        lines = []
        for it in self.comparisons:
            lines += [words.sentence(it), *(f"  Note: {note}" for note in words.notes(it))]
        return [plain(line) for line in lines + self.asides()]


def summarise(cohorts: Sequence[Grades], comparisons: Sequence[Comparison]) -> Summary:
    absent = {grades.path: f"{grades.study}/{grades.case}" for grades in cohorts if grades.absent}
    return Summary(
        comparisons=[it for it in comparisons if it.path not in absent],
        probes=[probe(grades) for grades in cohorts if grades.probe and not grades.absent],
        unverified=list(dict.fromkeys(absent.values())),
    )


def closing_words(root: Path) -> str:
    lines = Summary.read(root / RESULTS / "summary.json").lines()
    return "\n".join([*lines, f"Report: {RESULTS / 'report.md'}"])
