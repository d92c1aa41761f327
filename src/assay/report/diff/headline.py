"""The decision, in the one line that opens the report."""

from collections.abc import Iterable, Iterator

from assay.base.words import change, listed, plural
from assay.report.diff.findings import Findings, Verdict
from assay.spec.metrics import CLIENT_NAMES

OPENINGS: dict[Verdict, str] = {
    "incomplete": "Incomplete",
    "changed": "Needs review",
    "unchecked": "Not checked",
    "inconclusive": "Inconclusive",
    "costlier": "Costlier, within the limit",
    "cheaper": "Cheaper",
    "same": "About the same",
}


def headline(findings: Findings) -> str:
    if _nothing_changed(findings):
        calls = plural(findings.changes.replayed, "call")
        return f"Nothing changed: the same tools, and the same values and cost in {calls}."
    opening = "Fails" if findings.exit == 1 else OPENINGS[findings.verdict]
    losses = list(_losses(findings))
    # A task that fails, or stops for want of a value, is cheap, which is no saving.
    if findings.failed or findings.needed or findings.faults or not findings.changes.replayed:
        return f"{opening}: {', '.join(losses)}."
    if findings.exit:
        cost = "" if findings.over_limit else f" With that, {_cost(findings)}."
        return f"{opening}: {', '.join(losses)}.{cost}"
    return f"{opening}: {_cost(findings)}. {_kept(findings)}."


def _losses(findings: Findings) -> Iterator[str]:
    if findings.needed:
        yield f"{plural(len(findings.needed), 'needed value')} dropped"
    if tools := {problem.tool for problem in findings.failed}:
        yield f"{plural(len(tools - {''}), 'tool') if any(tools) else 'the server'} broke"
    if tools := {edit.tool for edit in findings.breaking}:
        yield f"breaking changes to {plural(len(tools), 'tool')}"
    if findings.over_limit:
        rise = _span(findings.over_limit.values())
        if len(findings.over_limit) < len(findings.task):
            rise += f" with {listed([CLIENT_NAMES[client] for client in findings.over_limit])}"
        yield f"task cost {rise} (the limit is +{findings.max_regression:g}%)"
    if findings.has_secret:
        yield "a secret was masked in a call or a reply"
    elif findings.faults:
        yield "the run did not finish"
    if findings.dropped:
        yield f"values dropped at {plural(len(findings.dropped), 'path')}"
    if findings.changed:
        yield f"values changed at {plural(len(findings.changed), 'path')}"
    if tools := {call.tool for call in findings.unfailed}:
        yield f"{plural(len(tools), 'tool')} answered where the base gave an error"
    if findings.verdict == "unchecked":
        yield "no call was replayed"


def _cost(findings: Findings) -> str:
    ratios = [cost.ratio for cost in findings.task.values() if cost.ratio]
    text = f"task cost {_span(ratios) or 'unknown'}"
    tools = findings.changes.reply_tokens.values()
    if before := sum(tool.before for tool in tools):
        text += f", reply tokens {change(sum(tool.after for tool in tools) / before)}"
    return text


def _kept(findings: Findings) -> str:
    if unsure := {problem.tool for problem in findings.changes.unsure}:
        return f"Whether {plural(len(unsure), 'tool')} kept every value could not be told"
    kept = f"Every value was kept in {plural(findings.changes.replayed, 'call')}"
    if findings.meant:
        kept += f", apart from {plural(len(findings.meant), 'accepted change')}"
    return kept


def _span(ratios: Iterable[float]) -> str:
    ranked = sorted(ratios)
    return " to ".join(dict.fromkeys(map(change, ranked[:1] + ranked[-1:])))


def _nothing_changed(findings: Findings) -> bool:
    changes = findings.changes
    catalog = changes.catalog
    return (
        findings.exit == 0
        and not (findings.meant or changes.unsure or findings.unpriced)
        and catalog is not None
        and not catalog.edits
        and catalog.before == catalog.after
        and all(tool.before == tool.after for tool in changes.reply_tokens.values())
        and all(cost.ratio == 1 for cost in findings.task.values())
    )
