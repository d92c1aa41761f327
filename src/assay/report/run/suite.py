"""A suite in words: its verdict, and the few cases and notes that stand for all the others."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from assay.base.words import change, listed, plural
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.outcome import Outcome
from assay.judge.verdicts.suite import Suite, TasksLikeThese, unanswered, unchecked
from assay.report.numbers import shorten
from assay.report.run import sentences
from assay.report.run.changes import change_notes, worded
from assay.report.run.effects import in_brief
from assay.spec.cohort import Names

FEW_CASES = 10  # a larger suite is folded: its cases get no sentences of their own
FEW_OF_ALL = 1 / 3  # of the cases, up to which it is news that they carry half of the cost
MAX_LINES = 3  # for a folded suite's worst cases, and then for its notes
MAX_CHARACTERS = 195  # of such a line, so that it takes two on a screen


@dataclass(frozen=True)
class SuiteReport:
    """Holds a suite with the comparisons of its cases."""

    suite: Suite
    cases: Sequence[Comparison]

    @property
    def path(self) -> str:
        return f"{self.suite.study}/{self.suite.driver}/{self.suite.candidate}"

    @property
    def title(self) -> str:
        return sentences.title(self.suite)

    @property
    def is_folded(self) -> bool:
        return len(self.cases) > FEW_CASES

    def sentence(self) -> str:
        return sentences.sentence(self.suite)

    def claim(self) -> str:
        return sentences.claim(self.suite)

    def lines(self) -> list[str]:
        return [self.sentence(), *(f"  {line}" for line in self.details())]

    def details(self) -> Iterator[str]:
        """Yields the lines that stand under the sentence."""
        for line in self._details():
            yield worded(line, self.suite.kept)
        yield from change_notes(self.suite.changes)

    def _details(self) -> Iterator[str]:
        suite = self.suite
        if suite.like_these and suite.verdict != "less_correct":
            yield _like_these(suite.like_these)
        if suite.less_correct:
            yield f"Less correct: {listed(suite.less_correct)}."
        if suite.broken:
            yield f"Stopped early, damaged or ungraded: {listed(suite.broken)}."
        if failed := unanswered(self.cases):
            yield f"Neither arm is ever correct in {listed([case.case for case in failed])}."
        if suite.other_way:
            moves = [f"{case} {change(ratio)}" for case, ratio in suite.other_way.items()]
            yield f"Going the other way: {listed(moves)}."
        if suite.largest and len(suite.largest) <= suite.cases * FEW_OF_ALL:
            shares = [f"{case} {_percent(share)}" for case, share in suite.largest.items()]
            few = plural(len(shares), "case")
            yield f"At least half of the cost is in {few}: {listed(shares)}."
        if suite.blow_up_share is not None and suite.verdict in ("cheaper", "same"):
            yield sentences.blow_ups(suite, suite.blow_up_share)
        left_out = [f"{case} ({why})" for case, why in suite.left_out.items()]
        if suite.pairs_left_out:
            extra = plural(suite.pairs_left_out, "pair")
            left_out.insert(0, f"{extra} of rounds that not every case has")
        if left_out:
            yield f"Not in the total: {listed(left_out)}."

    def digest(self) -> Iterator[str]:
        """Yields the lines that, with its worst cases, stand for a folded suite's comparisons."""
        if not self.is_folded:
            return
        alone = _tally(case.verdict for case in self.cases)
        yield worded(f"Each case alone: {alone}.", self.suite.kept)
        room = max(1, MAX_LINES - len(list(self.worst_cases())))
        notes = _merged_notes(self.cases)
        yield from (shorten(note, MAX_CHARACTERS) for note in notes[:room])
        if len(notes) > room:
            yield f"{plural(len(notes) - room, 'rarer note')} did not fit here."

    def worst_cases(self) -> Iterator[str]:
        failing = {*self.suite.less_correct, *self.suite.broken}
        failing |= {case.case for case in unchecked(self.suite, self.cases)}
        worst = (
            case
            for case in self.by_urgency()
            if case.case in failing or case.verdict in ("less_correct", "costlier")
        )
        for case in islice(worst, MAX_LINES):
            yield shorten(f"{case.case}: {_cause(case)}", MAX_CHARACTERS)

    def by_urgency(self) -> list[Comparison]:
        """Puts bad news first, then the cases that pull against the total, then the largest."""
        suite = self.suite
        moving = dict.fromkeys([*islice(suite.other_way, FEW_CASES), *suite.largest])
        ranks = {case: rank for rank, case in enumerate(moving)}
        failing = {*suite.less_correct, *suite.broken}
        return sorted(
            self.cases,
            key=lambda case: (
                case.case not in failing,
                case.verdict != "less_correct",
                case.verdict != "costlier",
                ranks.get(case.case, len(ranks)),
            ),
        )


def suite_reports(suites: Sequence[Suite], comparisons: Sequence[Comparison]) -> list[SuiteReport]:
    cases: dict[tuple[str, str, str], list[Comparison]] = {}
    for comparison in comparisons:
        cases.setdefault(key_of(comparison), []).append(comparison)
    return [SuiteReport(suite, cases.get(key_of(suite), [])) for suite in suites]


def outside(reports: Iterable[SuiteReport], comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Returns the comparisons that belong to none of these suites."""
    keys = {key_of(report.suite) for report in reports}
    return [comparison for comparison in comparisons if key_of(comparison) not in keys]


def _tally(verdicts: Iterable[str]) -> str:
    counts = Counter(verdicts).most_common()
    return ", ".join(f"{count:,} {verdict.replace('_', ' ')}" for verdict, count in counts)


def key_of(row: Outcome | Names) -> tuple[str, str, str]:
    """Returns what a suite and its cases have in common."""
    return row.study, row.driver, row.candidate


def _like_these(tasks: TasksLikeThese) -> str:
    text = f"On tasks like these, if they are a fair sample: {tasks.verdict.replace('_', ' ')}"
    if tasks.low and tasks.high:
        text += f" ({change(tasks.low)} to {change(tasks.high)})"
    return f"{text}: {tasks.reason}." if tasks.verdict == "inconclusive" else f"{text}."


def _cause(case: Comparison) -> str:
    if case.stopped:
        return case.stopped
    if case.damaged:
        return f"left out {case.damaged[0]}."
    if case.excluded and case.verdict != "costlier":
        return f"in pair {case.excluded[0].pair}, {case.excluded[0].reason}."
    return f"{worded(case.verdict.replace('_', ' '), case.kept)}: {in_brief(case)}."


def _merged_notes(cases: Sequence[Comparison]) -> list[str]:
    """Gives each note once, the commonest first. Notes that differ only in figures are one."""
    found: dict[str, dict[str, str]] = {}
    for case in cases:
        # These would mostly be the noise of single cases, or repeat the line of a worst case.
        quiet = {
            "outlook": None,
            "order_effect": None,
            "other_way": case.other_way if case.repeats else [],
            "stopped": None,
            "changes": None,
            "excluded": [pair for pair in case.excluded if pair.replaced],
        }
        for note in sentences.notes(case.model_copy(update=quiet)):
            kind = re.sub(r"[-+]?\d[\d,.]*", "0", note)
            found.setdefault(kind, {}).setdefault(case.case, note)
    merged = []
    for notes in sorted(found.values(), key=len, reverse=True):
        first, note = next(iter(notes.items()))
        where = first if len(notes) == 1 else f"{len(notes):,} cases, such as {first}"
        merged.append(f"Note on {where}: {note}")
    return merged


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"
