"""Rules on the catalog."""

from collections.abc import Iterator

from assay.base.words import Quoted
from assay.judge.changes.record import CatalogEdit, EditKind
from assay.judge.evidence import Replayed
from assay.judge.rules import Seen, rule
from assay.measure.protocol import tolerance
from assay.replies.difference import show

LONGEST_WITNESS = 160  # `--json` has all of it


@rule("fail", "Breaking change", "breaking changes to {tools:tool}", acceptable=True)
def breaking_change(run: Replayed) -> Iterator[Seen]:
    """A tool or an argument was removed, or the branch refuses arguments that the base took."""
    failed = {problem.tool for problem in run.changes.broken}  # which says as much of a removal
    edits = [e for e in _edits(run) if e.breaks and not (e.is_of_whole_tool and e.tool in failed)]
    # One witness serves all the tools that were edited alike, so that they share a line.
    witnesses = {_cause(edit): edit for edit in reversed(edits) if edit.witness is not None}
    for edit in edits:
        said = edit.describe()
        if edit.change == "removed" and edit.argument:
            said += ", so a caller that sends it is refused or ignored"
        if shown := witnesses.get(_cause(edit)):
            call = f"{shown.tool} {show(shown.witness, LONGEST_WITNESS)}"
            said += f". Only the base takes {call}"
        what = f"{edit.argument} {edit.change}" if edit.argument else edit.change
        yield Seen([Quoted(edit.tool), ": ", Quoted(said)], edit.tool, what, marks=_marks(edit))


@rule("fail", "Not for all clients", "{count:thing} that some clients refuse")
def not_for_all_clients(run: Replayed) -> Iterator[Seen]:
    """The branch newly does something that a major client or provider refuses."""
    yield from _seen(run, "refused")
    yield from (Seen([f"the server now {tolerance.describe(quirk)}"]) for quirk in run.quirks)


@rule("review", "May be narrower", "the schemas of {tools:tool} may be narrower", in_bulk=True)
def schema_may_be_narrower(run: Replayed) -> Iterator[Seen]:
    """A schema is not shown to take all that it took, and nothing was found that it refuses."""
    return _seen(run, "unclear")


@rule("review", "No longer promised", "{tools:tool} with a looser output schema", in_bulk=True)
def output_schema_loosened(run: Replayed) -> Iterator[Seen]:
    """The base's output schema promised something that the branch's does not."""
    return _seen(run, "promise")


@rule("review", "Default", "{count:default} changed")
def default_changed(run: Replayed) -> Iterator[Seen]:
    """An argument has another default, or gained or lost one."""
    return _seen(run, "default")


@rule("review", "Safety hint", "the safety hints of {tools:tool} changed")
def safety_hint_changed(run: Replayed) -> Iterator[Seen]:
    """A hint by which clients approve calls has another value, given or implied."""
    return _seen(run, "hint")


@rule("review", "Guidance lost", "guidance lost in {count:place}", in_bulk=True)
def guidance_lost(run: Replayed) -> Iterator[Seen]:
    """A description, a title, examples or the instructions lost what is now said nowhere."""
    return _seen(run, "gone")


@rule("review", "Guidance changed", "{count:description} may mean something else", in_bulk=True)
def guidance_changed(run: Replayed) -> Iterator[Seen]:
    """Descriptions were swapped, or one has another number, name, unit or negation."""
    return _seen(run, "fact")


@rule("note", "New", "{count:addition} to the catalog", in_bulk=True)
def catalog_grew(run: Replayed) -> Iterator[Seen]:
    """The branch has a new tool, or a new argument that is optional."""
    for edit in _edits(run):
        if edit.change == "added":
            said = f"{edit.describe()}, of about {edit.tokens:,} tokens"
            yield Seen([Quoted(edit.tool), ": ", Quoted(said)], edit.tool, edit.argument or "")


@rule("note", "Reworded", "guidance reworded in {count:place}", in_bulk=True)
def guidance_reworded(run: Replayed) -> Iterator[Seen]:
    """A description, a title, examples or the instructions were reworded, extended or moved."""
    return _seen(run, "reworded")


@rule("note", "Catalog", in_bulk=True)
def catalog_edited(run: Replayed) -> Iterator[Seen]:
    """Anything else differs in a tool's entry, the order of tools or the server's capabilities."""
    return _seen(run, "other")


@rule("note", "Varies")
def catalog_varies(run: Replayed) -> Iterator[Seen]:
    """One build does not offer the same catalog at each start."""
    return _seen(run, "varies")


def _cause(edit: CatalogEdit) -> str:
    """Where no argument is to blame, only the witness tells what is refused."""
    return edit.describe() if edit.argument else f"{edit.describe()} {edit.witness}"


def _edits(run: Replayed) -> list[CatalogEdit]:
    """Leaves out what a cut did to its own tools' output schemas, which has its own rule."""
    edits = run.changes.catalog.edits if run.changes.catalog else []
    cut = run.cut.tools if run.cut else ()
    return [edit for edit in edits if edit.tool not in cut or edit.kind == "refused"]


def _seen(run: Replayed, kind: EditKind) -> Iterator[Seen]:
    for edit in _edits(run):
        if edit.kind == kind:
            subject = Quoted(edit.tool) if edit.tool else "the server"
            yield Seen(
                [subject, ": ", Quoted(edit.describe())], edit.tool, edit.path, marks=_marks(edit)
            )


def _marks(edit: CatalogEdit) -> list[str]:
    return edit.mark.split()
