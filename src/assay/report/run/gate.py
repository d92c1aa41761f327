"""The gate's findings, as lines and as JUnit XML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from assay.base.escape import plain
from assay.base.words import listed
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.gate import (
    WORST_FIRST,
    Exit,
    judge,
    judge_suite,
    overall,
    unanswered,
    unchecked,
)
from assay.prepare.runtimes.gaps import gaps
from assay.report.run import sentences
from assay.report.run.suite import SuiteReport, outside
from assay.report.run.summary import Summary
from assay.spec.load import Workspace

JUDGE_THE_TOTAL = (
    "Only single cases are in doubt. To judge their total instead, add `claim: total` to the study."
)


@dataclass(frozen=True)
class Check:
    name: str
    result: Exit
    message: str
    skipped: bool = False  # whether it only names something that the gate did not cover

    def line(self) -> str:
        label = "SKIPPED" if self.skipped else self.result.name.replace("_", " ")
        return plain(f"{label}: {self.message}")


def outcome(result: Exit) -> str:
    return {
        Exit.PASSED: "Gate passed",
        Exit.REGRESSION: "Gate failed",
        Exit.BROKEN: "Gate failed on a broken run",
        Exit.NOT_ENOUGH_EVIDENCE: "Gate failed for want of evidence",
    }[result]


def lines(found: Sequence[Check]) -> list[str]:
    """Gives the result, and then the checks, worst first."""
    ordered = sorted(found, key=lambda check: (WORST_FIRST.index(check.result), check.skipped))
    result = overall(check.result for check in found)
    return [f"{outcome(result)}.", *(check.line() for check in ordered)]


def checks(summary: Summary, max_regression: float | None) -> Iterator[Check]:
    if not summary.comparisons:
        yield Check("run", Exit.BROKEN, "The run compared nothing.")
    claimed = [report for report in summary.reports() if report.suite.claim == "total"]
    for report in claimed:
        yield from _suite_checks(report, max_regression)
    for comparison in outside(claimed, summary.comparisons):
        yield Check(comparison.path, judge(comparison, max_regression), _message(comparison))
    for probe in summary.probes:
        failure = Exit.BROKEN if probe.stopped else Exit.REGRESSION
        yield Check(probe.path, Exit.PASSED if probe.passed else failure, probe.sentence())
    for case in summary.unverified:
        yield _skipped(case, f"{case} is unverified, as its artifact could not be fetched.")


def only_cases_in_doubt(summary: Summary, found: Sequence[Check]) -> list[SuiteReport]:
    """Returns the large suites with a case in doubt, if nothing else fails the gate."""
    failing = {check.name: check.result for check in found if check.result != Exit.PASSED}
    large = [row for row in summary.reports() if row.is_folded and row.suite.claim != "total"]
    cases = {case.path for report in large for case in report.cases}
    if set(failing.values()) != {Exit.NOT_ENOUGH_EVIDENCE} or not failing.keys() <= cases:
        return []
    return [report for report in large if any(case.path in failing for case in report.cases)]


def advice(summary: Summary, found: Sequence[Check]) -> Iterator[str]:
    for report in only_cases_in_doubt(summary, found):
        yield plain(f"{JUDGE_THE_TOTAL} {report.sentence()}")


def _suite_checks(report: SuiteReport, max_regression: float | None) -> Iterator[Check]:
    result = judge_suite(report.suite, report.cases, max_regression)
    if len(report.cases) == 1:
        yield Check(report.cases[0].path, result, _message(report.cases[0]))
        return
    parts = [report.sentence(), *report.details()]
    if result != Exit.PASSED:
        parts += report.worst_cases()
    yield Check(report.path, result, " ".join(parts))
    failed = [case.case for case in unanswered(report.cases)]
    if failed and not unchecked(report.suite, report.cases):
        message = f"{report.title}: no answer was right in {listed(failed)}, so only cost counts."
        yield _skipped(f"{report.path}/unanswered", message)


def _message(comparison: Comparison) -> str:
    return " ".join([sentences.sentence(comparison), *sentences.notes(comparison)])


def coverage(workspace: Workspace, allow_partial: bool) -> Iterator[Check]:
    """Names the study files that the run did not read, and the files that no fingerprint covers."""
    for file in workspace.left_out():
        message = f"{file} was left out of the last run by `--config studies=...`."
        if allow_partial:
            yield _skipped(file, message)
        else:
            advice = "Use `assay run` to run every study, or `assay gate --allow-partial`."
            yield Check(file, Exit.NOT_ENOUGH_EVIDENCE, f"{message} {advice}")
    for file in workspace.unmatched():
        yield _skipped(file, f"{file} did not run. To run it, add it to 'studies' in config.yaml.")
    for warning in gaps(workspace):
        yield _skipped("sources", warning)


def _skipped(name: str, message: str) -> Check:
    return Check(name, Exit.PASSED, message, skipped=True)


def junit(found: Sequence[Check]) -> str:
    errors = sum(check.result == Exit.BROKEN for check in found)
    failures = sum(check.result != Exit.PASSED for check in found) - errors
    counts = {"tests": str(len(found)), "failures": str(failures), "errors": str(errors)}
    skipped = sum(check.skipped for check in found)
    suites = Element("testsuites", counts)
    suite = SubElement(suites, "testsuite", counts, name="assay", skipped=str(skipped))
    for check in found:
        case = SubElement(suite, "testcase", classname="assay", name=plain(check.name))
        if check.skipped:
            SubElement(case, "skipped", message=plain(check.message))
        elif check.result == Exit.PASSED:
            SubElement(case, "system-out").text = plain(check.message)
        else:
            tag = "error" if check.result == Exit.BROKEN else "failure"
            SubElement(case, tag, type=check.result.name.lower(), message=plain(check.message))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(suites, encoding="unicode") + "\n"
