"""Task cost in words: how it moved, why, and what it cannot show."""

from collections.abc import Iterable, Iterator
from typing import get_args

from assay.base.words import all_of, change, plural
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.outcome import Outcome
from assay.judge.verdicts.pairs import Role
from assay.judge.verdicts.task import TaskCost
from assay.report.numbers import dollars
from assay.spec.metrics import CLIENT_NAMES, TASK_COST

CAVEAT = "projected, taking the plan on trust"
NOTABLE_TOKENS = 20  # a smaller change in a part of the task is not named as a cause


def reading(comparison: Comparison) -> str | None:
    """Returns the clause that stands beside the primary metric in a verdict's sentence."""
    priced = {client: cost for client, cost in comparison.task.items() if cost.ratio}
    if not priced:
        return None
    higher = _with_change(priced, "higher")
    lower = _with_change(priced, "lower")
    if len(priced) == 1:
        [(client, cost)] = priced.items()
        bill = f"{dollars(cost.baseline_usd)} to {dollars(cost.candidate_usd)}"
        text = f"task cost {bill} in {CLIENT_NAMES[client]}, {change(cost.ratio or 1)}"
    elif bool(higher) != bool(lower):
        moved = higher or lower
        text = f"the task costs {_span(moved.values())} {'more' if higher else 'less'}"
        if len(moved) < len(priced):
            text += f" in {_listed(moved)}"
    else:
        each = [
            f"{change(cost.ratio or 1)} in {CLIENT_NAMES[name]}" for name, cost in priced.items()
        ]
        text = f"task cost {', '.join(each)}"
        if all(cost.ratio == 1 for cost in priced.values()):
            text = "task cost unchanged"
    text += f" ({CAVEAT})"
    causes = []
    if higher:
        causes += _causes(comparison, rose=True)
    if lower:
        causes += _causes(comparison, rose=False)
    return f"{text}: {', and '.join(causes)}" if causes else text


def of_total(suite: Outcome) -> Iterator[str]:
    """Yields the same clause for a total, which has no arms' figures to give causes from."""
    moves = [
        f"{change(cost.ratio)} in {CLIENT_NAMES[client]}" + (" (clipped)" if cost.clipped else "")
        for client, cost in suite.task.items()
        if cost.ratio
    ]
    if moves:
        decides = suite.decided_by == TASK_COST != suite.metric
        yield f"task cost{', which decides,' if decides else ''} {', '.join(moves)} ({CAVEAT})"


def goes_against_primary(comparison: Comparison) -> bool:
    """Tells whether task cost moves for some client as the primary metric does not."""
    changes = {cost.change for cost in comparison.task.values()}
    ratio = comparison.ratio or 1
    return ("higher" in changes and ratio < 1) or ("lower" in changes and ratio > 1)


def cautions(comparison: Comparison) -> Iterator[str]:
    if not comparison.task_first:
        higher = _with_change(comparison.task, "higher")
        lower = _with_change(comparison.task, "lower")
        alone = f"Task cost goes the other way, but {comparison.metric} alone decides here"
        if higher and comparison.verdict in ("cheaper", "same"):
            yield f"{alone}: the task costs {_span(higher.values())} more in {_listed(higher)}."
        if lower and comparison.verdict == "costlier":
            yield f"{alone}: the task costs {_span(lower.values())} less in {_listed(lower)}."
    arms_by_bound: dict[tuple[str, str], list[str]] = {}
    for role, (name, arm) in zip(get_args(Role), comparison.both_arms, strict=True):
        by_cause: dict[str, list[str]] = {}
        for client, cost in comparison.task.items():
            cause = cost.lower_bounds.get(role)
            if cause and cause != arm.lower_bound:  # that has a note of its own
                by_cause.setdefault(cause, []).append(client)
        for cause, clients in by_cause.items():
            arms_by_bound.setdefault((_listed(clients), cause), []).append(name)
    for (where, cause), arms in arms_by_bound.items():
        yield f"In {where}, the task cost of {' and '.join(arms)} is only a lower bound: {cause}."


def _causes(comparison: Comparison, rose: bool) -> list[str]:
    """Names the parts of the task that moved as its cost did."""
    before = comparison.baseline_arm.medians
    after = comparison.candidate_arm.medians

    def moved(metric: str) -> int:
        rise = round(after.get(metric, 0) - before.get(metric, 0))
        return rise if rose else -rise

    causes = []
    more = "more" if rose else "fewer"
    if moved("calls") > 0:
        resends = "resends" if rose else "would resend"
        which = "which" if moved("calls") == 1 else "each of which"
        causes.append(
            f"{plural(moved('calls'), f'{more} call')}, {which} {resends} the conversation"
        )
    for metric, part in (
        ("catalog_tokens", "tools and instructions"),
        ("reply_tokens", "replies"),
        ("request_tokens", "arguments"),
    ):
        comes_with_calls = metric == "request_tokens" and moved("calls") > 0
        if moved(metric) >= NOTABLE_TOKENS and not comes_with_calls:
            causes.append(f"{moved(metric):,} {more} tokens of {part}")
    return causes


def _with_change(task: dict[str, TaskCost], wanted: str) -> dict[str, TaskCost]:
    return {client: cost for client, cost in task.items() if cost.change == wanted}


def _span(costs: Iterable[TaskCost]) -> str:
    percents = sorted(100 * abs((cost.ratio or 1) - 1) for cost in costs)
    ends = [f"{percent:,.0f}%" if percent >= 10 else f"{percent:.1f}%" for percent in percents]
    return " to ".join(dict.fromkeys((ends[0], ends[-1])))


def _listed(clients: Iterable[str]) -> str:
    return all_of(CLIENT_NAMES[client] for client in clients)
