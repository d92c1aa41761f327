"""What may ship: the gate's result for each candidate, worst first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assay.base.words import listed, plural
from assay.judge.evidence import Judged
from assay.judge.findings import WORST_FIRST, Exit, decide
from assay.judge.rules import findings_on
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.probes import Probe
from assay.judge.verdicts.suite import Suite, unanswered, unchecked
from assay.report.numbers import label
from assay.report.run import effects, gate, sentences
from assay.report.run.suite import SuiteReport, key_of
from assay.report.run.summary import Summary

STANDINGS = {
    Exit.REGRESSION: "regression",
    Exit.BROKEN: "broken",
    Exit.NOT_ENOUGH_EVIDENCE: "undecided",
    Exit.PASSED: "may ship",
}
URGENCY = ("less_correct", "costlier", "inconclusive", "same", "more_correct", "cheaper")
BY_CHANCE = 0.1  # up to this share of noisy cases may show a large rise that is not there


@dataclass(frozen=True)
class Candidate:
    """Holds all that a run found of one candidate, in one study and under one driver."""

    result: Exit
    cases: Sequence[Comparison]  # worst first
    probes: Sequence[Probe]
    report: SuiteReport | None  # None unless it has several cases

    @property
    def names(self) -> Comparison | Probe:
        return self.cases[0] if self.cases else self.probes[0]

    @property
    def path(self) -> str:
        return f"{self.names.study}/{self.names.driver.replace(':', '-')}/{self.names.candidate}"

    @property
    def title(self) -> str:
        return f"{self.names.study} ({self.names.driver})"

    @property
    def heading(self) -> str:
        return f"{self.title}: {self.names.candidate} against {self.names.baseline}"

    @property
    def standing(self) -> str:
        return STANDINGS[self.result]

    @property
    def is_folded(self) -> bool:
        return bool(self.report and self.report.is_folded)

    @property
    def total(self) -> SuiteReport | None:
        """The suite, if the gate goes by it and not by single cases."""
        return self.report if self.report and self.report.suite.claim == "total" else None

    def line(self) -> str:
        """Says why it may ship, or may not. It follows the title."""
        parts = []
        if self.total:
            parts.append(f"{self.total.claim()}: {_brief_of_total(self.total)}.")
        elif self.cases:
            parts.append(self._by_worst_case())
        if self.cases and all(case.verdict == "same" for case in self.cases):
            parts += self._warnings_of_all_cases()[:1]  # as that nothing changed, or why not
        if failed := [probe.case for probe in self.probes if not probe.passed]:
            parts.append(f"The probe {listed(failed)} did not pass.")
        elif not self.cases:
            parts.append(f"{self.names.candidate} passes {plural(len(self.probes), 'probe')}.")
        if self.result == Exit.PASSED and (rises := list(self._large_rises())):
            parts.append(f"Large rise in {listed(rises)}.")
        return " ".join(parts)

    def _by_worst_case(self) -> str:
        worst = self.cases[0]
        claim = sentences.claim(worst)
        if len(self.cases) == 1:
            return f"{claim}: {_brief(worst)}."
        alike = sum(sentences.claim(case) == claim for case in self.cases)
        share = f"{alike:,} of {len(self.cases):,}"
        if alike == len(self.cases):
            share = "both" if alike == 2 else f"all {alike:,}"
        if worst.verdict == "same" and self.result == Exit.PASSED:  # none is worse than another
            better = ", and does better in the rest" if alike < len(self.cases) else ""
            return f"{claim} in {share} cases{better}."
        return f"{claim} in {share} cases. The worst is {worst.case}: {_brief(worst)}."

    def _warnings_of_all_cases(self) -> list[str]:
        first, *others = (case.warnings for case in self.cases)
        return [warning for warning in first if all(warning in other for other in others)]

    def _large_rises(self) -> Iterator[str]:
        counts = Counter(metric for case in self.cases for metric in case.large_rises)
        repeats = all(case.repeats for case in self.cases)
        for metric, count in counts.items():
            if repeats or count > BY_CHANCE * len(self.cases):
                yield label(metric)


@dataclass(frozen=True)
class Decision:
    summary: Summary
    result: Exit
    candidates: Sequence[Candidate]  # worst first
    advice: Sequence[str]
    left_out: Sequence[str]  # the config's study files that the run did not read

    def headline(self) -> str:
        outcome = gate.outcome(self.result)
        if self.left_out and self.result == Exit.PASSED:
            outcome += " only with --allow-partial"
        count = len(self.candidates)
        if not self.summary.comparisons:
            return f"{outcome}: it compared nothing."
        held = sum(candidate.result != Exit.PASSED for candidate in self.candidates)
        if count == 1:
            return f"{outcome}: the candidate in this run may {'not ' if held else ''}ship."
        if held:
            return f"{outcome}: {held:,} of the {count:,} candidates in this run may not ship."
        return f"{outcome}: all {count:,} candidates in this run may ship."

    def asides(self) -> list[str]:
        lines = [*self.advice, *self.summary.asides()]
        if self.left_out:
            lines.append(f"This run left out {listed(self.left_out)}.")
        return lines


def decision_of(summary: Summary, left_out: Sequence[str] = ()) -> Decision:
    """Goes by the checks of `assay gate` with no option, so that the two cannot disagree."""
    checks = list(gate.checks(summary, max_regression=None))
    by_name = {check.name: check for check in checks}
    reports = {key_of(report.suite): report for report in summary.shown_suites()}
    rows: dict[tuple[str, str, str], list[Comparison | Probe]] = {}
    everything: list[Comparison | Probe] = [*summary.comparisons, *summary.probes]
    for row in everything:
        rows.setdefault(key_of(row), []).append(row)

    candidates = []
    for key, own in rows.items():
        report = reports.get(key)
        names = ["run", *(row.path for row in own), *([report.path] if report else [])]
        candidates.append(
            Candidate(
                result=gate.result_of(by_name[name] for name in names if name in by_name),
                cases=sorted((row for row in own if isinstance(row, Comparison)), key=_gravity),
                probes=[row for row in own if isinstance(row, Probe)],
                report=report,
            )
        )
    candidates.sort(key=_rank)
    advice = [gate.JUDGE_THE_TOTAL] if gate.only_cases_in_doubt(summary, checks) else []
    # The gate takes the results of a run that stopped for stale, whatever else they show.
    result = Exit.BROKEN if summary.stopped else gate.result_of(checks)
    return Decision(summary, result, candidates, advice, left_out)


def _rank(candidate: Candidate) -> tuple[int, tuple[int, float]]:
    result = WORST_FIRST.index(candidate.result)
    if candidate.total:
        return result, _by_verdict(candidate.total.suite)
    return result, _by_verdict(candidate.cases[0]) if candidate.cases else (0, 0)


def _gravity(case: Comparison) -> tuple[int, tuple[int, float]]:
    return WORST_FIRST.index(decide(findings_on(Judged(case, [case])))), _by_verdict(case)


def _by_verdict(row: Comparison | Suite) -> tuple[int, float]:
    effect = effects.whole_task(row) or effects.deciding(row)
    return URGENCY.index(row.verdict), -effect.worst if effect else 0


def _brief(case: Comparison) -> str:
    if case.stopped and case.verdict != "less_correct":
        return f"it stopped early. {case.stopped.partition('. ')[0].removesuffix('.')}"
    if case.damaged and case.verdict != "less_correct":
        return "a receipt is damaged"
    if unanswered([case]):
        return "both fail every time"
    failures = sentences.failures(case)
    fails_more = case.candidate_arm.correct < case.baseline_arm.correct
    if failures and fails_more and case.verdict not in sentences.ON_COST:
        return failures
    return effects.in_brief(case)


def _brief_of_total(report: SuiteReport) -> str:
    suite = report.suite
    if suite.less_correct:
        return f"it fails {listed(suite.less_correct)}"
    if suite.verdict != "less_correct":
        if suite.broken:
            return f"but there is no sound result for {listed(suite.broken)}"
        if failed := unchecked(suite, report.cases):
            return f"but both always fail {listed([case.case for case in failed])}"
    return effects.in_brief(suite)
