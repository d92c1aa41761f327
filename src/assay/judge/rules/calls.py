"""Rules on whether the calls still work."""

from collections.abc import Iterator

from assay.base.words import Quoted, listed
from assay.judge.changes.steps import ERROR
from assay.judge.evidence import Replayed
from assay.judge.rules import Seen, rule
from assay.judge.wording import CALLS, in_cases, problem, was
from assay.measure.protocol import tolerance
from assay.spec.metrics import CLIENT_NAMES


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
            line = [*was(lost), "; ", Quoted(lost.why), *in_cases(lost.cases)]
            yield Seen(line, lost.tool, lost.path, lost.cases)


@rule("fail", "Broken", "{tools:tool} broke")
def call_broke(run: Replayed) -> Iterator[Seen]:
    """A call that works on the base fails on the branch."""
    return (problem(each) for each in run.changes.broken if each.tool)


@rule("fail", "Broken", "the server broke")
def server_broke(run: Replayed) -> Iterator[Seen]:
    """The branch's server does not start, or fails before any call."""
    return (problem(each) for each in run.changes.broken if not each.tool)


@rule("fail", "Broken", "{tools:tool} now clipped")
def reply_clipped(run: Replayed) -> Iterator[Seen]:
    """A client that gave its model the whole reply will now clip it."""
    for clip in run.changes.clipped:
        clients = listed([CLIENT_NAMES.get(client, client) for client in clip.clients])
        said = f": its reply will now be clipped by {clients}"
        yield Seen([Quoted(clip.tool), *in_cases(clip.cases), said], clip.tool, cases=clip.cases)


@rule(
    "review",
    "No longer fails",
    "{tools:tool} answered where the base gave an error",
    acceptable=True,
)
def call_no_longer_fails(run: Replayed) -> Iterator[Seen]:
    """The base refused a call that the branch answers: a fix, or a check that has gone."""
    for call in run.changes.changed:
        if call.path == ERROR:
            line = [Quoted(call.tool), *in_cases(call.cases), ": the base ", Quoted(call.before)]
            yield Seen(line, call.tool, call.path, call.cases)


@rule("note", "Fails on the base too")
def fails_on_both(run: Replayed) -> Iterator[Seen]:
    """A call fails on the base too, so it does not count as replayed."""
    return map(problem, run.changes.baseline_errors)


@rule("note", "Not for all clients")
def not_for_all_clients(run: Replayed) -> Iterator[Seen]:
    """The branch newly does something that some clients refuse."""
    return (Seen([f"the server now {tolerance.describe(quirk)}"]) for quirk in run.quirks)
