"""Replays a plan over a trial's replies, for the plan grade and a scripted trial's answer."""

from assay.errors import AssayError
from assay.grades.difference import difference
from assay.model import Json
from assay.receipts.format import SCRATCH, SETUP
from assay.receipts.transcript import Exchange, Transcript
from assay.workspace.cohort import Cohort
from assay.workspace.study import Step


def replay(cohort: Cohort, transcript: Transcript, repeat: int = 0) -> tuple[Json, str | None]:
    """The named replies, and the first departure from the plan."""
    named = _follow(cohort, cohort.study.setup, {}, transcript.calls_in(SETUP))[0]
    steps = cohort.study.arms[transcript.receipt.arm].plan
    return _follow(
        cohort, steps, named, transcript.calls_in(repeat) if repeat else transcript.calls
    )


def _follow(
    cohort: Cohort, steps: list[Step], named: Json, calls: list[Exchange]
) -> tuple[Json, str | None]:
    try:
        plan = cohort.plan(steps, SCRATCH, named)
        for number, exchange in enumerate(calls, 1):
            made, planned = exchange.call, plan.call
            if planned is None:
                return plan.context, f"call {number}, {made.tool}, is beyond the plan"
            if made.tool != planned.tool:
                return plan.context, f"call {number} is {made.tool}, not {planned.tool}"
            if problem := difference(planned.args, made.args, "args"):
                return plan.context, f"call {number}, {made.tool}: {problem}"
            if exchange.reply is None:
                return plan.context, f"call {number}, {made.tool}, got no usable reply"
            plan.advance(exchange.reply)
    except AssayError as error:
        return cohort.context(SCRATCH), f"the plan cannot go on: {error}"
    if plan.call:
        return plan.context, f"call {len(calls) + 1}, {plan.call.tool}, was never made"
    return plan.context, None
