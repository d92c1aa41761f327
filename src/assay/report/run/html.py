"""`report.html`: one file that needs no network."""

from collections.abc import Sequence
from pathlib import Path

from assay.base.words import listed
from assay.judge.grades.format import Grades
from assay.judge.verdicts.comparison import Comparison
from assay.report.render import render
from assay.report.run import figures, plots, rows, sentences
from assay.report.run.arm_fields import arm_fields
from assay.report.run.cards import Card
from assay.report.run.decision import Candidate, Decision
from assay.report.run.terms import terms_in
from assay.report.run.timelines import Timelines

MAX_CARDS = 200  # comparisons shown in full; the rest have their row alone
FOLDED_CARDS = 36  # the same, for the cases of all folded suites together


def report_html(
    decision: Decision,
    cohorts: Sequence[Grades],
    unestablished: Sequence[str],
    root: Path | None = None,
) -> str:
    """Given the workspace's `root`, it reads receipts to show replies whole, and by field."""
    by_path = {grades.path: grades for grades in cohorts}
    cards = {
        case.path: Card(index, case, by_path[case.path])
        for index, case in enumerate(_shown_in_full(decision.candidates))
    }
    shown = [(card.comparison, card.grades) for card in cards.values()]
    table = [(each, list(rows.rows_of(each))) for each in decision.candidates if each.cases]
    words = [text for _, own in table for row in own for text in (*row.cells, *row.remarks)]
    words += [text for each, _ in table for text in (rows.heading(each), each.line())]
    return render(
        "report.html",
        scripts=["report.js", "links.js", "icicle.js"],
        decision=decision,
        compared=_compared(decision.candidates),
        dates=_dates(cohorts),
        table=table,
        terms=terms_in([*words, *decision.asides()]),
        cards=cards,
        cards_of=lambda cases: [cards[case.path] for case in cases if case.path in cards],
        fields=arm_fields(root, shown) if root else {},
        unestablished=unestablished,
        timelines=Timelines([card.grades for card in cards.values()], root).data,
        figures=figures,
        plots=plots,
        rows=rows,
        sentences=sentences,
    )


def _shown_in_full(candidates: Sequence[Candidate]) -> list[Comparison]:
    """If there is not room for all, good news is left out first."""
    single = [case for each in candidates if not each.is_folded for case in each.cases]
    by_urgency = sorted(single, key=lambda case: case.verdict in ("cheaper", "same"))
    shown = by_urgency[:MAX_CARDS]
    folded = [each.report for each in candidates if each.report and each.is_folded]
    for report in folded:
        shown += report.by_urgency()[: max(1, FOLDED_CARDS // len(folded))]
    return shown


def _compared(candidates: Sequence[Candidate]) -> str:
    names = [each.names for each in candidates]
    arms = dict.fromkeys(f"{each.candidate} against {each.baseline}" for each in names)
    studies = dict.fromkeys(each.study for each in names)
    if len(arms) == 1:
        return f"{listed(list(arms))} in {listed(list(studies))}"
    return listed(list(arms), most=2) or "nothing compared"


def _dates(cohorts: Sequence[Grades]) -> str:
    """These are the days of the trials, so that the same receipts give the same page."""
    days = sorted({trial.started[:10] for grades in cohorts for trial in grades.trials})
    return " to ".join(dict.fromkeys(days[:1] + days[-1:]))
