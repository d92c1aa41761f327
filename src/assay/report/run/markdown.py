"""`report.md`, which fits in a pull-request comment."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from assay.base.escape import markdown
from assay.base.words import plural
from assay.judge.verdicts.comparison import Comparison
from assay.report.numbers import shorten
from assay.report.run import figures, sentences
from assay.report.run.decision import Candidate, Decision
from assay.report.run.rows import HEADER, Row, case_row, heading, rows_of
from assay.report.run.terms import terms_in

# These keep the visible part to 30 lines.
MAX_CANDIDATES = 7
MAX_ROWS = 10
MAX_REMARKS = 2  # of a visible row
MAX_CHARACTERS = 200  # of such a remark

MAX_BYTES = 60_000  # GitHub takes 65,536 characters
MAX_EXCLUSIONS = 20
MORE = "\nMore did not fit here. It is all in `report.html` and `summary.json`.\n"


def report_md(decision: Decision, unestablished: Sequence[str]) -> str:
    visible = [
        [f"### {markdown(decision.headline())}"],
        list(_candidates(decision.candidates)),
        list(_table(decision.candidates)),
        [markdown(" ".join(decision.asides()))],
    ]
    visible.append([markdown(" ".join(terms_in(line for block in visible for line in block)))])
    head = "\n\n".join("\n".join(block) for block in visible if any(block))
    head += "\n\n<details><summary>Each case in full, and what was not established</summary>\n"
    tail = f"\n#### Not established\n\n{_bullets(unestablished)}\n</details>\n"

    room = MAX_BYTES - len((head + tail + MORE).encode())
    kept = []
    for block in (block for each in decision.candidates for block in _in_full(each)):
        room -= len(block.encode())
        if room < 0:
            kept.append(MORE)
            break
        kept.append(block)
    return head + "".join(kept) + tail


def _candidates(candidates: Sequence[Candidate]) -> Iterator[str]:
    yield from map(_candidate, candidates[:MAX_CANDIDATES])
    if rest := candidates[MAX_CANDIDATES:]:
        yield f"- And {plural(len(rest), 'more candidate')}, none worse, in the fold below."


def _candidate(candidate: Candidate) -> str:
    return f"- **{candidate.standing}**: {markdown(f'{candidate.title}: {candidate.line()}')}"


def _table(candidates: Sequence[Candidate]) -> Iterator[str]:
    lines = []
    for candidate in candidates:
        for place, row in enumerate(rows_of(candidate)):
            name = f"**{markdown(heading(candidate))}**<br>" if place == 0 else ""
            case, *cells, why = map(markdown, row.cells)
            lines.append(_row([name + case, *cells, "<br>".join(_notes(why, row))]))
    if lines:
        yield _row([*HEADER[:-1], f"{HEADER[-1]}, and notes"])
        yield "|---|---|--:|--:|--:|---|"
        yield from lines[:MAX_ROWS]
    if len(lines) > MAX_ROWS:
        yield _row([f"And {plural(len(lines) - MAX_ROWS, 'more row')}, in the fold below"])


def _notes(why: str, row: Row) -> Iterator[str]:
    if why:
        yield why
    yield from (markdown(shorten(remark, MAX_CHARACTERS)) for remark in row.remarks[:MAX_REMARKS])
    if len(row.remarks) > MAX_REMARKS:
        yield f"{plural(len(row.remarks) - MAX_REMARKS, 'more note')} in the fold below."


def _in_full(candidate: Candidate) -> Iterator[str]:
    yield f"\n#### {markdown(candidate.heading)}\n\n{_candidate(candidate)}\n"
    if report := candidate.report:
        yield _bullets([report.sentence(), *report.details(), *report.digest()])
        if candidate.is_folded:
            yield _bullets(report.worst_cases())
    if not candidate.is_folded:
        yield from map(_case, candidate.cases)


def _case(case: Comparison) -> str:
    found = [*figures.key_figures(case), *figures.other_figures(case)]
    table = [_row(map(markdown, ("Median", *case.arms, "Change"))), "|---|--:|--:|--:|"]
    table += [_row(map(markdown, figure[:4])) for figure in found]
    lines = [
        *case_row(case).remarks,
        *figures.spread(case),
        *islice(figures.exclusions(case), MAX_EXCLUSIONS),
    ]
    if len(case.excluded) > MAX_EXCLUSIONS:
        lines.append(f"{len(case.excluded) - MAX_EXCLUSIONS} more pairs are excluded.")
    # Names have no markup, and inside an HTML tag a backslash would show.
    summary = f"<summary>{case.case}: {sentences.claim(case)}</summary>"
    body = "\n".join(table)
    return f"\n<details>{summary}\n\n{_bullets(lines)}\n{body}\n\n</details>\n"


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _bullets(lines: Iterable[str]) -> str:
    return "".join(f"- {markdown(line)}\n" for line in lines)
