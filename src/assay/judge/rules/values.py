"""Rules on the values in replies."""

from collections.abc import Iterator

from assay.base.words import Quoted
from assay.judge.changes.steps import ERROR
from assay.judge.evidence import Replayed
from assay.judge.rules import Seen, rule
from assay.judge.wording import place, problem, was


@rule("review", "Dropped", "values dropped at {count:path}", acceptable=True)
def value_dropped(run: Replayed) -> Iterator[Seen]:
    """The base's reply has a value that the branch's lacks."""
    for drop in run.changes.dropped:
        if not drop.needed:
            yield Seen(was(drop), drop.tool, drop.path, drop.cases)


@rule("review", "Changed", "values changed at {count:path}", acceptable=True)
def value_changed(run: Replayed) -> Iterator[Seen]:
    """The branch's reply gives another value than the base's."""
    for edit in run.changes.changed:
        if edit.path != ERROR:
            line = [*place(edit), ": ", Quoted(edit.before), " is now ", Quoted(edit.after)]
            yield Seen(line, edit.tool, edit.path, edit.cases)


@rule("note", "Cannot tell")
def cannot_tell(run: Replayed) -> Iterator[Seen]:
    """Two replies differ in a way that their values and words do not settle."""
    return map(problem, run.changes.unsure)


@rule("note", "May be needed")
def may_be_needed(run: Replayed) -> Iterator[Seen]:
    """A dropped field is named like an argument that another tool requires."""
    for like in run.changes.lookalikes:
        source = [Quoted(like.tool), " dropped ", Quoted(like.path)]
        user = [Quoted(like.required_by), " requires ", Quoted(like.argument)]
        yield Seen([*source, ", and ", *user], like.tool, like.path, like.cases)
