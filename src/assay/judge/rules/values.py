"""Rules on the values in replies."""

from collections.abc import Iterator

from assay.base.words import Line, Quoted
from assay.judge.changes.record import Changed
from assay.judge.evidence import Replayed
from assay.judge.rules import Seen, rule
from assay.judge.wording import CALLS, by_cause, in_cases, located
from assay.replies.compare.envelope import ERROR


@rule(
    "fail",
    "Needed",
    "{count:needed value} dropped",
    advice=["A needed value cannot be accepted: put it back, or change the case in ", CALLS, "."],
)
def needed_value_lost(run: Replayed) -> Iterator[Seen]:
    """A later call or the recorded answer used a value that the branch no longer gives."""
    for lost in run.changes.dropped:
        if lost.needed:
            why = ["; ", Quoted(lost.why), *in_cases(lost.cases)]
            yield located([lost], [": was ", Quoted(lost.sample), *why])


@rule("review", "Dropped", "values dropped at {count:path}")
def value_dropped(run: Replayed) -> Iterator[Seen]:
    """The base's reply has a value, a row, a line or a block that the branch's lacks."""
    for group in by_cause(drop for drop in run.changes.dropped if not drop.needed):
        named = [Quoted(_inner(group[0].path, group[0].within)), " "] if len(group) > 1 else []
        yield located(group, [": ", *named, "was ", Quoted(group[0].sample)])


@rule("review", "Changed", "values changed at {count:path}")
def value_changed(run: Replayed) -> Iterator[Seen]:
    """The branch's reply gives another value than the base's, or more rows."""
    for edit in run.changes.changed:
        if edit.how == "changed" and edit.path != ERROR:
            yield located([edit], [": ", Quoted(edit.before), " is now ", Quoted(edit.after)])


@rule("review", "Renamed", "{count:field} renamed")
def field_renamed(run: Replayed) -> Iterator[Seen]:
    """The same values stand under another name, which may mean something else."""
    for group in by_cause(edit for edit in run.changes.changed if edit.how == "renamed"):
        yield located(group, _now_at(group))


@rule("review", "Reordered", "{count:list} reordered")
def rows_reordered(run: Replayed) -> Iterator[Seen]:
    """Rows or lines that always came in one order now come in another."""
    for edit in run.changes.changed:
        if edit.how == "reordered":
            yield located([edit], [": ", Quoted(edit.before), " is now ", Quoted(edit.after)])


@rule("review", "Cannot tell", "{tools:tool} could not be compared")
def cannot_tell(run: Replayed) -> Iterator[Seen]:
    """Two replies differ, and no equivalence shows that they say the same."""
    for group in by_cause(run.changes.unsure):
        yield located(group, [": ", Quoted(group[0].reason)])


@rule("note", "Added")
def value_added(run: Replayed) -> Iterator[Seen]:
    """The branch's reply has a new field, block or remark, or a structured copy."""
    for group in by_cause(run.changes.added):
        sample = [", such as ", Quoted(group[0].sample)] if group[0].sample else []
        yield located(group, [f": about {sum(each.tokens for each in group):,} tokens", *sample])


@rule("note", "Moved")
def field_moved(run: Replayed) -> Iterator[Seen]:
    """A field is inside a new wrapper or out of an old one, or its name is spelt otherwise."""
    for group in by_cause(run.changes.moved):
        yield located(group, _now_at(group))


def _now_at(group: list[Changed]) -> Line:
    first = group[0]
    path = first.after
    if len(group) > 1:
        path = path.removesuffix(_inner(first.path, first.within)).removesuffix(".")
    return [": now ", Quoted(path)] if path else [": now at the top"]


def _inner(path: str, within: str) -> str:
    return path.removeprefix(within).removeprefix(".")
