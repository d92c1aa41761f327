"""Counts, lists and changes, as rules and reports spell them."""

from collections.abc import Iterable, Sequence


class Quoted(str):
    """Text that a server or a user wrote."""


class Value(Quoted):
    """Such text within a sentence, whose ends must show even on a terminal."""


Line = Sequence[str]  # spans, some of them `Quoted`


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


def all_of(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def span(ratios: Iterable[float]) -> str:
    """Spells the lowest change and the highest."""
    ranked = sorted(ratios)
    return " to ".join(dict.fromkeys(map(change, ranked[:1] + ranked[-1:])))


def quoted_list(names: Sequence[str], most: int) -> Line:
    spans = [span for name in names[:most] for span in (", ", Quoted(name))][1:]
    return [*spans, f" and {len(names) - most:,} more"] if len(names) > most else spans
