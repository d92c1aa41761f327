"""Rules on a study's verdicts and probes."""

from collections.abc import Iterator

from assay.judge.evidence import Judged
from assay.judge.findings import Exit
from assay.judge.rules import Seen, rule
from assay.judge.verdicts.bounds import on_cost
from assay.judge.verdicts.probes import Probe
from assay.judge.verdicts.suite import unchecked


@rule("fail", "Less correct")
def less_correct(judged: Judged) -> Iterator[Seen]:
    """The candidate's answers are right less often than the baseline's."""
    if judged.outcome.verdict == "less_correct":
        yield Seen([judged.outcome.reason])


@rule("broken", "Unsound")
def trials_unsound(judged: Judged) -> Iterator[Seen]:
    """A case stopped early, is damaged or ungraded, or has no right answer in either arm."""
    if not _is_sound(judged):
        yield Seen(["not every case has trials that can be trusted"])


@rule("fail", "Costlier")
def costlier(judged: Judged) -> Iterator[Seen]:
    """The candidate is shown to cost more, or with `--max-regression` to pass that limit."""
    if _on_cost(judged) == Exit.REGRESSION:
        yield Seen([judged.outcome.reason])


@rule("review", "Not enough evidence")
def cost_undecided(judged: Judged) -> Iterator[Seen]:
    """The pairs do not show that the candidate is safe, and its cost within the limit."""
    if _on_cost(judged) == Exit.NOT_ENOUGH_EVIDENCE:
        yield Seen([judged.outcome.reason])


@rule("fail", "Probe failed")
def probe_failed(probe: Probe) -> Iterator[Seen]:
    """An arm was not refused in a case whose right result is a refusal."""
    if not (probe.passed or probe.stopped):
        yield Seen([probe.reason])


@rule("broken", "Probe stopped")
def probe_stopped(probe: Probe) -> Iterator[Seen]:
    """A probe stopped before both arms had run."""
    if probe.stopped:
        yield Seen([probe.stopped])


def _is_sound(judged: Judged) -> bool:
    outcome = judged.outcome
    return outcome.is_sound and any(outcome.correct) and not unchecked(outcome, judged.cases)


def _on_cost(judged: Judged) -> Exit | None:
    """Wrong answers and lost trials are cheap, so with either nothing is said of cost."""
    if judged.outcome.verdict == "less_correct" or not _is_sound(judged):
        return None
    return on_cost(judged.outcome, judged.max_regression)
