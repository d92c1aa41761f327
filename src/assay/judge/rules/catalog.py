"""Rules on the catalog."""

from collections.abc import Iterator

from assay.base.words import Quoted
from assay.judge.evidence import Replayed
from assay.judge.rules import Seen, rule


@rule("fail", "Breaking change", "breaking changes to {tools:tool}", acceptable=True)
def breaking_change(run: Replayed) -> Iterator[Seen]:
    """A tool or an argument was removed, or an argument is now required or takes fewer values."""
    failed = {problem.tool for problem in run.changes.broken}  # which says as much of a removal
    for edit in run.changes.catalog.edits if run.changes.catalog else []:
        if edit.breaks and (edit.argument or edit.tool not in failed):
            what = f"{edit.argument} {edit.change}" if edit.argument else edit.change
            yield Seen([Quoted(edit.tool), ": ", Quoted(edit.describe())], edit.tool, what)
