"""The table of a run, apart from how it is laid out: a row for each case and each total."""

from collections.abc import Iterator
from dataclasses import dataclass

from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.outcome import Outcome
from assay.judge.verdicts.typical import Verdict
from assay.report.run import effects, sentences
from assay.report.run.changes import change_notes, worded
from assay.report.run.decision import Candidate
from assay.report.run.effects import Effect
from assay.report.run.suite import SuiteReport

HEADER = ("Case", "Verdict", "Right answers", "Replies", "Whole task", "Why they differ")


@dataclass(frozen=True)
class Row:
    path: str | None  # None for a total
    verdict: Verdict
    cells: tuple[str, str, str, str, str, str]
    plotted: Effect | None
    remarks: list[str]


def heading(candidate: Candidate) -> str:
    """Says what was compared, and what the column for the whole task holds."""
    task = next(filter(None, map(effects.whole_task, candidate.cases)), None)
    if not task:
        return candidate.heading
    unit = "dollars" if task.metric in ("task_cost", "cost_usd") else "input tokens"
    return f"{candidate.heading}, whole task in {task.basis} {unit}"


def rows_of(candidate: Candidate) -> Iterator[Row]:
    if candidate.report:
        yield _total_row(candidate.report)
    if not candidate.is_folded:
        yield from map(case_row, candidate.cases)


def case_row(case: Comparison) -> Row:
    verdict = _verdict(case)
    if case.verdict == "less_correct":
        verdict = sentences.failures(case) or verdict
    elif sentences.is_only_typical(case):
        verdict = "typically cheaper"
    right = _right(case)
    if ungraded := case.candidate_arm.ungraded:
        right = f"{ungraded:,} of {case.pairs_run:,} ungraded"
    why = "" if case.verdict == "less_correct" else effects.why_they_differ(case)
    in_order = (*sentences.first_failure(case), *_reason(case), *sentences.notes(case))
    remarks = list(dict.fromkeys(in_order))
    if case.verdict != "less_correct":
        remarks += [*sentences.evidence(case), *effects.left_out(case)]
    cells = (case.case, verdict, right, *_changes(case), why)
    return Row(case.path, case.verdict, cells, _plotted(case), remarks)


def _total_row(report: SuiteReport) -> Row:
    suite = report.suite
    right = _right(suite)
    cells = (f"all {suite.cases:,}, in total", _verdict(suite), right, *_changes(suite), "")
    return Row(None, suite.verdict, cells, _plotted(suite), list(_on_the_total(report)))


def _on_the_total(report: SuiteReport) -> Iterator[str]:
    suite = report.suite
    if any(_changes(suite)) and not suite.is_all_correct:
        yield worded("These changes are per correct answer, failures included.", suite.kept)
    if not report.is_folded and suite.claim != "total":
        # The cases decide and each has its row, so the rest would only repeat them.
        yield from (*_despite_a_rise(suite), *change_notes(suite.changes))
        return
    if report.is_folded:
        yield from report.worst_cases()
    if suite.verdict != "less_correct":
        yield from (*_reason(suite), *sentences.evidence(suite), *effects.left_out(suite))
    yield from (*report.details(), *report.digest())


def _verdict(row: Outcome) -> str:
    return worded(row.verdict.replace("_", " "), row.kept)


def _right(row: Outcome) -> str:
    (before, after), trials = row.correct, row.trials
    right = f"{after:,} of {trials:,}" if trials else "none ran"
    return right if before == trials else f"{right} (was {before:,})"


def _plotted(row: Outcome) -> Effect | None:
    if row.verdict == "less_correct":
        return None
    return effects.whole_task(row) if row.task_first else effects.deciding(row)


def _changes(row: Outcome) -> tuple[str, str]:
    if row.verdict == "less_correct":
        return "", ""  # a wrong answer is cheap, which is no saving
    replies = effects.replies(row)
    task = effects.whole_task(row)
    return replies.span if replies else "", task.span if task else ""


def _reason(row: Outcome) -> Iterator[str]:
    """Yields what the verdict rests on, where no cell shows it."""
    if row.verdict == "inconclusive" and not row.stopped:
        yield worded(sentences.full_sentence(row.reason), row.kept)
    yield from _despite_a_rise(row)
    if row.verdict == "less_correct" or row.repeats != "repeatable":
        return  # the others have a sentence on their evidence
    effect = effects.deciding(row)
    if effect and effect not in (effects.replies(row), effects.whole_task(row)):
        yield f"The verdict goes by {effect}."


def _despite_a_rise(row: Outcome) -> Iterator[str]:
    """Explains `cheaper` beside a whole task that costs some client a little more."""
    task = effects.whole_task(row)
    by_replies = row.task_first and row.decided_by == "reply_tokens"
    if row.verdict == "cheaper" and by_replies and task and task.worst > 1:
        yield "It is cheaper by its replies alone. The whole task's change is too small to count."
