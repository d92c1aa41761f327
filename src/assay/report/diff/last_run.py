"""What `assay show` says of a case of the last diff."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.words import Quoted, listed, plural
from assay.measure.receipts.store import Damaged
from assay.report import parts as p
from assay.report.diff import replies
from assay.report.diff.calls import INDEX, Answered, Entry, Index

MOST_NAMED = 20


def last_run(root: Path, case: str | None, step: str | None, whole: bool) -> p.Report:
    """Without a case, it lists them. A `step` is a call's number in the case, or its tool."""
    try:
        index = Index.model_validate_json((root / INDEX).read_bytes())
    except (OSError, ValueError):
        raise AssayError("The last `assay diff` left no replies to show. Run it again.") from None
    cases: dict[str, list[Entry]] = {}
    for entry in sorted(index.calls, key=lambda entry: not entry.differs):
        cases.setdefault(entry.case, []).append(entry)
    sides = p.Paragraph(["- is ", Quoted(index.base), ", and + is ", Quoted(index.head), "."])
    if case is None:
        rows = [
            p.Row([name, f"{len(own):,}", f"{sum(it.differs for it in own):,}"])
            for name, own in cases.items()
        ]
        table = p.Table(["Case", "Calls", "That differ"], rows)
        return p.Report(f"The last diff made calls in {plural(len(cases), 'case')}.", [table])
    if case not in cases:
        names = [*dict.fromkeys([*get_close_matches(case, cases), *cases])]
        known = f"Its cases: {listed(names, MOST_NAMED)}." if names else "It made no calls."
        raise AssayError(f"'{case}' is no receipt, and no case of the last diff. {known}")
    sections: list[p.Part] = []
    for entry in _chosen(sorted(cases[case], key=lambda entry: entry.number), step):
        try:
            call = Answered.load(root, entry)
        except Damaged as error:
            raise AssayError(f"A receipt is damaged ({error}). Run `assay diff` again.") from None
        sections.append(p.Section(replies.title_of(call), list(replies.parts_of(call, whole))))
    return p.Report("", [sides, *sections], rest_in="--whole")


def _chosen(calls: Sequence[Entry], step: str | None) -> list[Entry]:
    chosen = [entry for entry in calls if step in (None, str(entry.number), entry.tool)]
    if not chosen:
        known = listed([f"{entry.number} ({entry.tool})" for entry in calls], MOST_NAMED)
        raise AssayError(f"'{calls[0].case}' has no call '{step}'. Its calls: {known}.")
    return chosen
