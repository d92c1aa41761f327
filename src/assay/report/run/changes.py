"""What a build lost, as notes beside its verdict."""

from collections.abc import Iterator

from assay.base.words import listed
from assay.judge.changes.record import CatalogEdit, Changes, Dropped

# Agreeing with the baseline is not being right, so a study that trusts it has other words.
KEPT = {
    "is less correct than": "keeps less than",
    "is more correct than": "completes more than",
    "is less correct in": "keeps less in",
    "less correct": "kept less",
    "more correct": "completed more",
    "Less correct": "Kept less",
    "all answers correct": "all facts kept",
    "is ever correct": "ever completes",
    "correct answer": "kept answer",
}


def worded(sentence: str, kept: bool) -> str:
    """Takes a sentence of Assay's own, which quotes no server."""
    if kept:
        for phrase, instead in KEPT.items():
            sentence = sentence.replace(phrase, instead)
    return sentence


def change_notes(changes: Changes | None) -> Iterator[str]:
    if changes is None:
        return
    dropped = sorted(changes.dropped, key=lambda drop: not drop.needed)
    erring = {each.tool for each in changes.baseline_errors}
    edits = changes.catalog.edits if changes.catalog else []
    lists = {
        "Dropped": [_drop(drop) for drop in dropped],
        **{
            how.title(): [f"{e.path} of {e.tool}" for e in changes.changed if e.how == how]
            for how in ("changed", "renamed", "reordered")
        },
        "Stricter catalog": [_edit(edit) for edit in edits if edit.breaks],
        "Now clipped": [f"{each.tool} in {listed(each.clients)}" for each in changes.clipped],
        "Could not be compared": list(dict.fromkeys(each.tool for each in changes.unsure)),
        "Fails on the baseline": [each.tool or "the server" for each in changes.baseline_errors],
        "Not called": [tool for tool in changes.uncovered if tool not in erring],
    }
    if note := " ".join(f"{label}: {listed(items)}." for label, items in lists.items() if items):
        yield note


def _drop(drop: Dropped) -> str:
    place = f"{drop.path} of {drop.tool}"
    if drop.needed:
        return f"{place} (needed)"
    return f"{place} (from the {drop.only_in} copy)" if drop.only_in else place


def _edit(edit: CatalogEdit) -> str:
    subject = f"{edit.argument} of {edit.tool}" if edit.argument else edit.tool
    return f"{subject} ({edit.change})"
