"""The change at the server and the change in the whole task, and why the two differ."""

from collections.abc import Iterator
from dataclasses import dataclass

from assay.base.words import change, listed, plural, span
from assay.cost.task_cost import CLIPPED, UNDELIVERED
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.outcome import Outcome
from assay.judge.verdicts.task import TaskCost
from assay.report.numbers import label
from assay.report.run.changes import worded
from assay.report.run.sentences import ON_COST
from assay.report.run.task import NOTABLE_TOKENS
from assay.spec.metrics import CLIENT_NAMES, TASK_COST

# The metrics that measure a whole task, the best first, with how each is known.
WHOLE_TASK = {"cost_usd": "billed", "input_tokens": "billed", "context_tokens": "measured"}
ALIKE = 0.02  # two ratios that are this close need no reason to differ
REACHES = 0.25  # of the change in replies, that a client's tokens must show to have got it


@dataclass(frozen=True)
class Effect:
    metric: str
    ratios: list[float]  # in order; task cost has one for each client
    low: float | None = None
    high: float | None = None

    @property
    def worst(self) -> float:
        return self.ratios[-1]

    @property
    def basis(self) -> str:
        return WHOLE_TASK.get(self.metric, "projected")

    @property
    def span(self) -> str:
        return span(self.ratios)

    def __str__(self) -> str:
        return f"{label(self.metric)} {self.span}"


def deciding(row: Outcome) -> Effect | None:
    """Returns the figure that the verdict is about."""
    if row.decided_by == TASK_COST != row.metric:
        return _projected(row)
    return _measured(row, row.metric)


def replies(row: Outcome) -> Effect | None:
    return _measured(row, "reply_tokens")


def whole_task(row: Outcome) -> Effect | None:
    if row.metric in WHOLE_TASK:
        return _measured(row, row.metric)
    measured = (_measured(row, metric) for metric in WHOLE_TASK)
    return next(filter(None, measured), None) or _projected(row)


def in_brief(row: Outcome) -> str:
    """Gives the figures behind a verdict on cost, and the reason for any other."""
    found = filter(None, (deciding(row), whole_task(row)))
    figures = ", ".join(dict.fromkeys(map(str, found)))
    if row.verdict not in ON_COST or not figures:
        return worded(row.reason, row.kept)
    if row.is_total and not row.is_all_correct:
        return worded(f"{figures} per correct answer", row.kept)
    return figures


def left_out(row: Outcome) -> Iterator[str]:
    """Names the clients whose projected cost the figure for the whole task lacks."""
    task = whole_task(row)
    silent = [
        f"{CLIENT_NAMES[client]} {change(cost.ratio)}"
        for client, cost in row.task.items()
        if cost.ratio and not _speaks(cost)
    ]
    if silent and (task is None or task.metric == TASK_COST):
        yield f"Left out of the whole task, as one side is known only in part: {listed(silent)}."


def why_they_differ(comparison: Comparison) -> str:
    at_server = replies(comparison)
    if not at_server:
        return ""
    task = whole_task(comparison)
    if task and all(abs(ratio - at_server.worst) <= ALIKE for ratio in task.ratios):
        return ""
    causes = [*_other_parts(comparison), *_withheld(comparison)]
    if causes or not task:
        return ", ".join(causes)
    least, most = sorted((1, at_server.worst))
    if all(least - ALIKE <= ratio <= most + ALIKE for ratio in task.ratios):
        return "the client's prompt stays"
    return "the prompt, or the reply's other copy"


def _measured(row: Outcome, metric: str) -> Effect | None:
    ratio = row.ratio_of(metric)
    interval = (row.low, row.high) if metric == row.metric else ()
    return Effect(metric, [ratio], *interval) if ratio else None


def _projected(row: Outcome) -> Effect | None:
    costs = [cost for cost in row.task.values() if _speaks(cost)]
    ratios = sorted(cost.ratio for cost in costs if cost.ratio)
    if not ratios:
        return None
    low = min((cost.low for cost in costs if cost.low), default=None)
    high = max((cost.high for cost in costs if cost.high), default=None)
    return Effect(TASK_COST, ratios, low, high)


def _speaks(cost: TaskCost) -> bool:
    """Where a client lacks a part of one arm alone, its ratio may show nothing but that."""
    return len(cost.lower_bounds) != 1 or cost.change in ("higher", "lower")


def _rise(comparison: Comparison, metric: str) -> int:
    before, after = (arm.medians.get(metric, 0) for _, arm in comparison.both_arms)
    return round(after - before)


def _other_parts(comparison: Comparison) -> Iterator[str]:
    if calls := _rise(comparison, "calls"):
        yield plural(abs(calls), "more call" if calls > 0 else "fewer call")
    catalog = _rise(comparison, "catalog_tokens")
    if abs(catalog) >= NOTABLE_TOKENS:
        yield f"catalog {catalog:+,} tokens"
    arguments = _rise(comparison, "request_tokens")
    if abs(arguments) >= NOTABLE_TOKENS and not calls:
        yield f"arguments {arguments:+,} tokens"


def _clients_that(comparison: Comparison, cause: str) -> list[str]:
    costs = comparison.task.items()
    return [CLIENT_NAMES[client] for client, cost in costs if cause in cost.lower_bounds.values()]


def _withheld(comparison: Comparison) -> Iterator[str]:
    """Names the clients that keep a part of the replies, or of their change, from the model."""
    results = [result for _, arm in comparison.both_arms for result in arm.submitted]
    clipping = _clients_that(comparison, CLIPPED)
    if any(result.state in ("clipped", "replaced") for result in results):
        yield "clipped by the client"
    elif clipping:
        yield f"clipped by {listed(clipping) if len(clipping) == 1 else 'the clients'}"

    if other_copy := _clients_that(comparison, UNDELIVERED):
        yield f"another copy goes to {listed(other_copy)}"

    in_replies = abs(_rise(comparison, "reply_tokens"))
    if in_replies < NOTABLE_TOKENS or any(_other_parts(comparison)):
        return
    unreached = [
        CLIENT_NAMES[client]
        for client, cost in comparison.task.items()
        if not cost.clipped
        and abs((cost.candidate_tokens or 0) - (cost.baseline_tokens or 0)) < REACHES * in_replies
    ]
    if unreached:
        yield f"the change does not reach {listed(unreached)}"
