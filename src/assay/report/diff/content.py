"""What the report says of the findings."""

from collections.abc import Iterator, Sequence

from assay.base.words import Line, Quoted, change, plural
from assay.judge.accepted import Entry
from assay.judge.changes.record import CatalogEdit, Changed, Dropped, Finding, Problem
from assay.measure.protocol import tolerance
from assay.report.diff.findings import Findings, describe
from assay.report.diff.headline import headline
from assay.report.numbers import change_between, dollars, number
from assay.report.parts import Bullets, Fold, Label, Paragraph, Part, Report, Row, Table
from assay.spec.metrics import CLIENT_NAMES

ACCEPTED = Quoted(".assay/accepted.yaml")
CALLS = Quoted(".assay/calls.yaml")
SETTINGS = Quoted(".assay/config.yaml")
FEW_TOOLS = 8
MANY_TOOLS = 60
FEW_CASES = 3
FEW_EDITS = 6
ONLY_IN = {None: "", "structured": ", only in structuredContent", "text": ", only in the text"}


def report_of(findings: Findings) -> Report:
    labels = findings.labels
    compared = [Quoted(labels.head), " against ", Quoted(labels.base)]
    if labels.command:
        compared += [", started with ", Quoted(labels.command)]
    sections = [_replies(findings), _catalog(findings), _accepted(findings), _left_out(findings)]
    attention = [*_failures(findings), *_to_review(findings), *_warnings(findings)]
    parts: list[Part] = [
        Paragraph([*compared, "."]),
        Bullets(attention, noun="finding"),
        Paragraph(list(_advice(findings))),
        *_task(findings),
        *filter(None, sections),
        Paragraph(_coverage(findings)),
    ]
    return Report(headline(findings), parts, rest_in="assay diff --json")


def _failures(findings: Findings) -> Iterator[Line]:
    for lost in findings.needed:
        yield [Label("Needed"), *_dropped(lost), "; ", Quoted(lost.why), *_in_cases(lost)]
    for problem in findings.failed:
        yield [Label("Broken"), *_problem(problem)]
    for tools, what in _by_edits(findings.breaking):
        yield [Label("Breaking change"), *_names(tools, FEW_TOOLS), ": ", *what]
    for fault in findings.faults:
        yield [Label("Unfinished"), Quoted(fault)]


def _to_review(findings: Findings) -> Iterator[Line]:
    for dropped in findings.dropped:
        yield [Label("Dropped"), *_dropped(dropped)]
    for changed in findings.changed:
        sample = [Quoted(changed.before), " is now ", Quoted(changed.after)]
        yield [Label("Changed"), *_place(changed), ": ", *sample]
    for call in findings.unfailed:
        subject = [Quoted(call.tool), *_in_cases(call)]
        yield [Label("No longer fails"), *subject, ": the base ", Quoted(call.before)]


def _warnings(findings: Findings) -> Iterator[Line]:
    changes = findings.changes
    for problem in changes.unsure:
        yield [Label("Cannot tell"), *_problem(problem)]
    for quirk in findings.quirks:
        yield [Label("Not for all clients"), f"the server now {tolerance.describe(quirk)}"]
    for like in changes.lookalikes:
        source = [Quoted(like.tool), " dropped ", Quoted(like.path)]
        user = [Quoted(like.required_by), " requires ", Quoted(like.argument)]
        yield [Label("May be needed"), *source, ", and ", *user]
    for case, ratio in findings.costlier_cases.items():
        yield [Label("Costlier case"), Quoted(case), f": task cost up to {change(ratio)}"]
    for problem in changes.baseline_errors:
        yield [Label("Fails on the base too"), *_problem(problem)]


def _advice(findings: Findings) -> Iterator[str]:
    if findings.needed:
        yield "A needed value cannot be accepted: put it back, or change the case in "
        yield from (CALLS, ". ")
    if findings.unaccepted:
        what = "other " if findings.needed else ""
        what += "changes" if findings.refusals or findings.unfailed else "losses"
        yield from (f"If the {what} are meant, run ", Quoted("assay diff --accept"))
        yield from (" and commit ", ACCEPTED, ". ")
    if findings.has_secret:
        yield from ("If the value is no secret, list its name under ", Quoted("not_secret"))
        yield from (" in ", SETTINGS, ". If it is one, keep it out of what the server says. ")
    if findings.over_limit:
        yield from ("If the rise is meant, raise ", Quoted("--max-regression"), ". ")
    if findings.verdict == "unchecked":
        yield from ("Add calls that work on the base to ", CALLS, ". ")


def _coverage(findings: Findings) -> Line:
    changes = findings.changes
    if not changes.offered:
        return []
    tools = f"{len(changes.offered) - len(changes.uncovered):,} of"
    line = [
        f"Replayed {plural(changes.replayed, 'call')} in {plural(len(findings.cases), 'case')}, "
        f"on {tools} {plural(len(changes.offered), 'tool')}."
    ]
    for label, names in _uncovered(findings).items():
        line += [f" {label}: ", *_names(names, FEW_TOOLS), "."]
    if findings.skipped:
        line += [" Skipped cases: ", *_names(findings.skipped, FEW_CASES), "."]
    return line


def _uncovered(findings: Findings) -> dict[str, list[str]]:
    """Returns the tools whose replies were not compared, by the reason."""
    groups: dict[str, list[str]] = {}
    for tool in findings.changes.uncovered:
        replies = findings.changes.reply_tokens.get(tool)
        label = "Failed on the base" if replies and replies.calls else "Not called"
        groups.setdefault(label, []).append(tool)
    return groups


def _task_failed(findings: Findings) -> bool:
    """Such a task is cheap, which is no saving."""
    return bool(findings.needed or findings.changes.broken)


def _task(findings: Findings) -> list[Table]:
    if _task_failed(findings):
        return []
    rows = []
    for client, cost in findings.task.items():
        if cost.ratio:
            before = _bill(cost.baseline_usd, cost.baseline_tokens, cost.baseline_clipped)
            after = _bill(cost.candidate_usd, cost.candidate_tokens, cost.candidate_clipped)
            rows.append(Row([CLIENT_NAMES[client], before, after, change(cost.ratio)]))
    return [Table(["Projected task cost", "Before", "After", "Change"], rows)]


def _bill(usd: float | None, tokens: float | None, clipped: bool) -> str:
    return f"{'at least ' if clipped else ''}{dollars(usd)}, {number(tokens)} tokens"


def _replies(findings: Findings) -> Fold | None:
    tools = findings.changes.reply_tokens
    if not tools:
        return None
    ranked = sorted(tools.items(), key=lambda item: (-abs(item[1].after - item[1].before), item[0]))
    rows = [
        [
            name,
            *map(number, (tool.calls, tool.before, tool.after)),
            change_between(tool.before, tool.after),
        ]
        for name, tool in ranked
    ]
    before = sum(tool.before for tool in tools.values())
    after = sum(tool.after for tool in tools.values())
    header = ["Tool", "Calls", "Before", "After", "Change"]
    title = f"Reply tokens: {_moved(before, after)}"
    if _task_failed(findings):
        title = "Reply tokens, up to where the task failed"
    return Fold(title, [Table(header, list(map(Row, rows)))])


def _catalog(findings: Findings) -> Fold | None:
    catalog = findings.changes.catalog
    if not catalog:
        return None
    title = f"Catalog tokens: {_moved(catalog.before, catalog.after)}"
    if catalog.edits:
        title += f", with {plural(len(catalog.edits), 'edit')}"
    added = {edit.tool: edit.tokens for edit in catalog.edits if not edit.argument}
    groups = [
        (sum(added.get(tool, 0) for tool in tools), tools, what)
        for tools, what in _by_edits(catalog.edits)
    ]
    lines = [
        [*_names(tools, FEW_TOOLS), f" ({tokens:+,} tokens): ", *what]
        for tokens, tools, what in sorted(groups, key=lambda group: -abs(group[0]))
    ]
    return Fold(title, [Bullets(lines)])


def _by_edits(edits: Sequence[CatalogEdit]) -> list[tuple[list[str], Line]]:
    """Groups the tools that were edited alike, since one rename may touch them all."""
    by_tool: dict[str, list[str]] = {}
    for edit in edits:
        by_tool.setdefault(edit.tool, []).append(describe(edit))
    alike: dict[tuple[str, ...], list[str]] = {}
    for tool, described in by_tool.items():
        alike.setdefault(tuple(described), []).append(tool)
    return [(tools, _names(described, FEW_EDITS)) for described, tools in alike.items()]


def _accepted(findings: Findings) -> Fold | None:
    if not (findings.meant or findings.stale):
        return None
    title = f"Accepted: {plural(len(findings.meant), 'change')}"
    if findings.stale:
        title += f", and {len(findings.stale):,} that this run did not use"
    lines = [_entry(entry) for entry in findings.meant]
    lines += [[Label("Not used"), *_entry(entry)] for entry in findings.stale]
    return Fold(title, [Bullets(lines)])


def _left_out(findings: Findings) -> Fold | None:
    """Names in full what the line on coverage has no room for."""
    lines = [[Label("Cost unknown"), Quoted(case)] for case in findings.unpriced]
    if len(findings.skipped) > FEW_CASES or not findings.changes.offered:
        lines += [[Label("Skipped"), Quoted(case)] for case in findings.skipped]
    for label, tools in _uncovered(findings).items():
        if len(tools) > FEW_TOOLS:
            lines.append([Label(label), *_names(tools, MANY_TOOLS)])
    return Fold("Left out", [Bullets(lines)]) if lines else None


def _entry(entry: Entry) -> Line:
    return [Quoted(entry.tool), f" {entry.kind}: ", Quoted(entry.what)]


def _place(loss: Dropped | Changed) -> Line:
    path = [" ", Quoted(loss.path)] if loss.path else []
    return [Quoted(loss.tool), *path, f" ({loss.count:,} of {loss.of:,}{ONLY_IN[loss.only_in]})"]


def _dropped(dropped: Dropped) -> Line:
    return [*_place(dropped), ": was ", Quoted(dropped.sample)]


def _problem(problem: Problem) -> Line:
    subject = Quoted(problem.tool) if problem.tool else "the server"
    return [subject, *_in_cases(problem), ": ", Quoted(problem.reason)]


def _in_cases(finding: Finding) -> Line:
    return [" (in ", *_names(finding.cases, 1), ")"] if finding.cases else []


def _names(names: Sequence[str], most: int) -> Line:
    spans = [span for name in names[:most] for span in (", ", Quoted(name))][1:]
    return [*spans, f" and {len(names) - most:,} more"] if len(names) > most else spans


def _moved(before: int, after: int) -> str:
    if before == after:
        return f"{before:,}, unchanged"
    return f"{before:,} to {after:,} ({change_between(before, after)})"
