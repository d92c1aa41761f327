"""Figures, as reports spell them."""

import math
from collections.abc import Sequence

from assay.spec.metrics import LABELS, TASK_COST


def number(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"${value:,.2f}" if value >= 1 else f"${value:.4f}"


def change(ratio: float) -> str:
    percent = 100 * (ratio - 1)
    if ratio == 1:
        return "unchanged"
    if ratio >= 11:
        return f"x{ratio:,.0f}"
    # Rounding must turn neither a saving of 99.97% into all of it, nor a small change into none.
    if percent < -99.9 or abs(percent) < 0.1:
        return f"{max(percent, -99.99):+.2f}%"
    return f"{percent:+.1f}%"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(items: Sequence[str], most: int = 3) -> str:
    shown = ", ".join(items[:most])
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def label(metric: str) -> str:
    """A table from elsewhere may have metrics of its own."""
    return LABELS.get(metric, metric)


def amount(metric: str, value: float | None) -> str:
    if metric == TASK_COST or metric.endswith("_usd"):
        return dollars(value)
    if metric == "peak_bytes" and value is not None:
        return f"{number(value / 2**20)} MiB"
    return number(value)


def change_between(before: float | None, after: float | None) -> str:
    if before is None or after is None:
        return ""
    if before == after:
        return change(1)
    if not after:
        return "-100%"
    return change(after / before) if before else "new"


def more_failures(share: float) -> str:
    return f"up to {math.ceil(100 * share - 1e-9)} more failures in 100 tasks"


def shorten(line: str, most: int) -> str:
    return line if len(line) <= most else f"{line[: most - 3]}..."
