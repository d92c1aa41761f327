"""What `assay profile --against` says."""

from collections.abc import Iterator, Mapping

from assay.base.words import Quoted, change, listed, plural, quoted_list
from assay.judge.against.comparison import BeforeAndAfter, RunsNeeded
from assay.judge.verdicts.pairs_needed import HORIZON
from assay.judge.verdicts.runs_needed import POWER
from assay.report import parts as p
from assay.report.bill import NAMES
from assay.report.numbers import change_between, dollars, more_failures, shorten

SCREEN, PAGE = 6, 200  # rows of a table, and runs that are named
CLAIMS = {
    "cheaper": "The new runs are cheaper than the old",
    "costlier": "The new runs are costlier than the old",
    "same": "The new runs cost the same as the old",
    "less_correct": "The new runs are less correct than the old",
    "more_correct": "The new runs are more correct than the old",
    "inconclusive": "The new runs are inconclusive against the old",
}


def against_report(found: BeforeAndAfter, profile: p.Report | None = None) -> p.Report:
    """The page goes on to the `profile` of the new runs."""
    most = PAGE if profile else SCREEN
    parts: list[p.Part] = [
        p.Lines([*_grounds(found), *_answers(found), *_cautions(found)]),
        *_left_out(found, most),
        *_changes(found, most),
        _needed(found.needed, found.suite.cases),
    ]
    if profile:
        parts += [p.Section("The new runs alone", [p.Paragraph(profile.headline)]), *profile.parts]
    return p.Report(
        _headline(found), parts, title="Assay profile", tone=found.suite.verdict, style="profile"
    )


def _headline(found: BeforeAndAfter) -> str:
    suite = found.suite
    claim = f"{CLAIMS[suite.verdict]} on {plural(suite.cases, 'task')}"
    if suite.ratio is None or found.ungraded:
        return f"{claim}."
    effect = f"{'cost per correct answer' if found.outcomes else 'the bill'} {change(suite.ratio)}"
    if suite.low and suite.high:
        effect += f" ({suite.confidence:.0%} interval {change(suite.low)} to {change(suite.high)})"
    return f"{claim}: {effect}."


def _grounds(found: BeforeAndAfter) -> Iterator[p.Text]:
    suite = found.suite
    bills = f"{dollars(found.old.cost_usd)} before and {dollars(found.new.cost_usd)} after"
    yield f"Billed {bills}, in {plural(suite.pairs, 'pair')} of runs."
    if suite.verdict == "inconclusive" and not found.ungraded:
        reason = suite.reason
        if not found.outcomes and reason.endswith("not ruled out"):  # it is about failures
            reason = "there are too few pairs"
        yield f"No verdict, as {reason}."


def _answers(found: BeforeAndAfter) -> Iterator[p.Text]:
    suite = found.suite
    if not found.outcomes:
        yield (
            "Assay does not know which answers were right, and a wrong one can be cheap. "
            "To count them, add --outcomes FILE."
        )
        return
    if found.ungraded:
        lacking = f"The table has no outcome for {plural(len(found.ungraded), 'run')}: "
        yield [lacking, *quoted_list(found.ungraded, 2), ". Add them."]
        return
    right = (
        f"Correct answers: {suite.baseline_correct:,} before and {suite.candidate_correct:,} after"
    )
    if suite.accuracy_loss_high and suite.accuracy_loss_high > 0:
        right += f"; {more_failures(suite.accuracy_loss_high)} are not ruled out"
    yield f"{right}."
    if suite.less_correct:
        yield ["Less correct: ", *quoted_list([shorten(t, 60) for t in suite.less_correct], 3), "."]
    if shared := found.outcomes.for_both_sides:
        yield (
            f"{plural(shared, 'row')} of the table graded both sides alike, which can hide a loss. "
            "Add a column 'side', with old or new."
        )


def _cautions(found: BeforeAndAfter) -> Iterator[p.Text]:
    old, new = found.old, found.new
    kinds = {"models": (old.models, new.models), "clients": (old.clients, new.clients)}
    for kind, (before, after) in kinds.items():
        if before and after and before != after:
            yield [
                f"The sides used different {kind}, which may be the cause: ",
                *(Quoted(listed(before)), " before, and ", Quoted(listed(after)), " after."),
            ]
    for name, side in (("new", new), ("old", old)):
        if side.unanswered and not found.outcomes:
            count = plural(len(side.unanswered), f"{name} run")
            yield [f"{count} ended with no answer: ", *quoted_list(side.unanswered, 2), "."]
    if found.follow_ups:
        yield (
            f"{plural(found.follow_ups, 'run')} followed another question in a session, and paid "
            "for its history too. The interval takes runs as independent, so it may be too narrow."
        )


def _left_out(found: BeforeAndAfter, most: int) -> Iterator[p.Part]:
    by_reason: dict[str, list[str]] = {}
    for one in found.left_out:
        by_reason.setdefault(f"{one.side}, as {one.reason}", []).append(one.run)
    lines = [
        [f"{len(runs):,} {reason}: ", *quoted_list(runs, most // 2)]
        for reason, runs in by_reason.items()
    ]
    if lines:
        title = f"Not in the verdict: {plural(len(found.left_out), 'run')}"
        yield p.Section(title, [p.Bullets(lines)], "left-out")


def _changes(found: BeforeAndAfter, most: int) -> Iterator[p.Part]:
    old, new = found.old, found.new
    tools = old.calls.keys() | new.calls.keys()
    has_servers = len({server for server, _ in tools if server}) > 1

    def name(server: str, tool: str) -> str:
        return f"{server}/{tool}" if server and has_servers else tool + " (client)" * (not server)

    before, after = ({name(*key): side.calls[key] for key in tools} for side in (old, new))
    moved = _moved(before, after)
    counts = [(Quoted(tool), before[tool], after[tool]) for tool in moved[:most]]
    if rest := moved[most:]:
        sums = sum(before[tool] for tool in rest), sum(after[tool] for tool in rest)
        counts.append((Quoted(plural(len(rest), "more tool")), *sums))
    counts.append((Quoted("all calls"), old.calls.total(), new.calls.total()))
    rows = [p.Row([tool, f"{a:,}", f"{b:,}", f"{b - a:+,}"], depth=1) for tool, a, b in counts]
    table = p.Table(("Calls that changed", "before", "after", "change"), rows)
    yield p.Section(p.SmallPrint("Calls"), [table], "calls-changed")

    rows = []
    is_divided = "unknown" not in {*old.parts, *new.parts}
    spent = [_named_parts(side.parts, is_divided) for side in (old, new)]
    for part in _moved(*spent):
        was, now = (side.get(part, 0) for side in spent)
        cells = [part, dollars(was), dollars(now), change_between(was, now)]
        rows.append(p.Row(cells, depth=1))
    if rows:
        table = p.Table(("Parts of the bill that changed", "before", "after", "change"), rows)
        yield p.Section(p.SmallPrint("Parts"), [table], "parts-changed")


def _named_parts(parts: Mapping[str, float], is_divided: bool) -> dict[str, float]:
    """What one side's files do not divide would pass for a new cost on the other side."""
    named: dict[str, float] = {}
    for part, usd in parts.items():
        is_joined = not is_divided and part in ("client", "catalog", "unknown")
        name = "Prompt, catalog and what is unknown" if is_joined else NAMES[part]
        named[name] = named.get(name, 0) + usd
    return named


def _moved(before: Mapping[str, float], after: Mapping[str, float]) -> list[str]:
    """Returns the names whose figures changed, the largest change first."""
    moves = {name: abs(after.get(name, 0) - before.get(name, 0)) for name in {*before, *after}}
    return sorted((name for name in moves if moves[name]), key=lambda name: (-moves[name], name))


def _needed(needed: RunsNeeded, tasks: int) -> p.Section:
    lines = [
        f"{saving:.0%}: "
        + (
            f"about {rounds * tasks:,} runs a side, {rounds:,} of each task"
            if rounds
            else f"over {HORIZON:,} runs a side"
        )
        for saving, rounds in needed.rounds.items()
    ]
    source = (
        f"From these runs' own repeats, whose bills vary by {needed.spread:.0%} in the median task."
        if needed.is_measured
        else f"No task was repeated, so this assumes a typical spread of {needed.spread:.0%}."
    )
    title = f"Runs needed to show a saving, {POWER:.0%} of the time, if every answer is right"
    return p.Section(title, [p.Lines([*lines, source])], "runs-needed")
