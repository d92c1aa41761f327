"""Rules on the projected cost of replayed calls."""

from collections.abc import Iterator

from assay.base.words import Quoted, change, listed, span
from assay.judge.changes.cost import costlier_cases, over_limit
from assay.judge.evidence import Replayed
from assay.judge.rules import Seen, rule
from assay.spec.metrics import CLIENT_NAMES


@rule(
    "fail",
    "Costlier",
    "{message}",
    advice=["If the rise is meant, raise ", Quoted("--max-regression"), "."],
)
def cost_over_limit(run: Replayed) -> Iterator[Seen]:
    """The total task cost rose by more than `--max-regression` percent for some client."""
    if ratios := over_limit(run.costs, run.max_regression):
        rise = span(ratios.values())
        if len(ratios) < len(run.task):
            rise += f" with {listed([CLIENT_NAMES[client] for client in ratios])}"
        yield Seen([f"task cost {rise} (the limit is +{run.max_regression:g}%)"])


@rule("note", "Costlier case")
def case_costlier(run: Replayed) -> Iterator[Seen]:
    """One case rose by over 10%, and by more than the limit, which a total can hide."""
    for case, ratio in costlier_cases(run.costs, run.max_regression).items():
        yield Seen([Quoted(case), f": task cost up to {change(ratio)}"], cases=[case])
