"""Verdicts as sentences."""

from assay.grades.format import Submitted
from assay.verdicts.comparison import Comparison
from assay.workspace.cohort import Names


def number(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,.0f}" if value >= 1000 or value == int(value) else f"{value:.3g}"


def change(ratio: float) -> str:
    percent = 100 * (ratio - 1)
    if ratio == 1:
        return "unchanged"
    if ratio >= 11:
        return f"x{ratio:,.0f}"
    # Rounding must not turn a saving of 99.97% into all of it.
    return f"{max(percent, -99.99):+.2f}%" if percent < -99.9 else f"{percent:+.1f}%"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def title(it: Names) -> str:
    return f"{it.study}/{it.case} ({it.driver})"


def interval(it: Comparison) -> str:
    if it.low is None or it.high is None:
        return "no interval yet"
    if it.low == it.high:
        return "identical in every pair"
    return f"95% interval {change(it.low)} to {change(it.high)}"


def beside(it: Comparison) -> str:
    """What a change in one metric can hide."""
    before, after = it.baseline_arm.medians, it.candidate_arm.medians
    return ", ".join(
        f"{label} unchanged at {number(before[metric])}"
        if before[metric] == after[metric]
        else f"{label} {number(before[metric])} to {number(after[metric])}"
        for metric, label in (("calls", "calls"), ("catalog_tokens", "catalog tokens"))
        if metric in before and metric in after
    )


def submission(it: Submitted) -> str:
    copy = "both copies" if it.copy_kind == "both" else f"the {it.copy_kind} copy"
    return {
        "whole": f"{copy}, whole ({it.of:,} characters)",
        "other_copy": f"{copy}, whole, but without the data that the plan read from the other",
        "clipped": f"{copy}, clipped to {it.kept:,} of {it.of:,} characters",
        "replaced": f"none of its {it.of:,} characters, but a notice of {it.tokens:,} tokens",
        "never": "nothing: no request followed it",
    }[it.state]


def sentence(it: Comparison) -> str:
    relation = {
        "less_correct": "is less correct than",
        "more_correct": "is more correct than",
        "same": "costs the same as",
        "cheaper": "is cheaper than",
        "costlier": "is costlier than",
        "inconclusive": "is inconclusive against",
    }[it.verdict]
    parts = [] if it.verdict in ("same", "cheaper", "costlier") else [it.reason]
    if it.ratio is not None:
        pairs = plural(it.pairs, "pair") + (f", {len(it.excluded)} excluded" if it.excluded else "")
        parts.append(f"{it.metric} {change(it.ratio)} ({pairs}, {interval(it)})")
    details = "; ".join(filter(None, [*parts, beside(it)]))
    return f"{title(it)}: {it.candidate} {relation} {it.baseline}: {details}."


def notes(it: Comparison) -> list[str]:
    if it.stopped:
        return [it.stopped, *it.warnings]
    replaced = [f"Pair {each.pair} was {each.reason}." for each in it.excluded if each.replaced]
    if len(replaced) > 3:
        replaced = [f"{len(replaced)} pairs were replaced, and count against neither arm."]
    return replaced + it.warnings
