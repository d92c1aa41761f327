"""Figures, as reports spell them."""

import math

from assay.base.secrets import masked
from assay.base.words import change
from assay.spec.metrics import LABELS, TASK_COST


def number(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"${value:,.2f}" if value >= 1 else f"${value:.4f}"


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
    line = masked(line)
    return line if len(line) <= most else f"{line[: most - 3]}..."
