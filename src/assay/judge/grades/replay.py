"""Replays an arm's plan over a trial's replies, for the plan grade and the trial's answer."""

from dataclasses import dataclass, field

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.judge.grades.answer import (
    Answer,
    NoAnswer,
    refusal_answer,
    scripted_answer,
    spoken_answer,
)
from assay.judge.grades.assignment import Assignment
from assay.measure.receipts.conversation import Conversation, Exchange
from assay.measure.receipts.format import SCRATCH, SETUP, Status
from assay.replies.difference import difference
from assay.replies.reply import Copy
from assay.spec.plans.interpreter import Plan
from assay.spec.plans.live import NoValue
from assay.spec.plans.reads import Lookups, Reads
from assay.spec.plans.steps import Step
from assay.spec.plans.templates import watching


@dataclass(frozen=True)
class Replay:
    answer: Answer
    departure: str | None
    """The first way in which the calls differ from the plan."""
    copies_read: list[frozenset[Copy]]
    """For each reply, the copies that the plan and the answer read."""
    errors_expected: set[int]
    """The calls, by index, whose step may fail, or whose reply a template asked for `.error`."""
    read_by_plan: set[int]
    """The calls whose reply a later step read."""
    answer_reads_reply: bool
    steps: list[int]
    """The step that made each call, by index, as far as the calls follow the plan."""
    keys_missed: set[str]
    """The keys that a template looked for in data that lacks them."""
    no_value: NoValue | None
    """The value that stopped the plan, by missing from an earlier reply."""


def replay(assigned: Assignment, conversation: Conversation, wants_answer: bool) -> Replay:
    receipt = conversation.receipt
    replies = conversation.replies
    reads = Reads(replies)
    by_plan = Lookups()
    by_answer = Lookups()
    keys_missed: set[str] = set()

    def note_miss(owner: object, key: object) -> None:
        if isinstance(owner, dict) and isinstance(key, str) and key not in owner:
            keys_missed.add(key)

    with watching(reads.note, by_plan.note, note_miss):
        followed = _follow_arm(assigned, conversation, conversation.calls)
    answer: Answer
    with watching(reads.note, by_answer.note, note_miss):
        if receipt.status != Status.COMPLETED:
            answer = NoAnswer(f"the trial ended as {receipt.status}")
        elif assigned.case.refusal:
            answer = refusal_answer(assigned.case.refusal, replies, reads)
        elif not wants_answer:
            answer = {}
        elif assigned.scripted:
            template = assigned.arm.answer
            answer = scripted_answer(template, followed.context, replies, reads)
        else:
            message = receipt.ending.text if receipt.ending else None
            answer = spoken_answer(receipt.normalise(message or ""))
    plan = assigned.arm.plan
    indexes = {id(step): index for index, step in enumerate(plan)}
    errors_expected = {index for index, step in enumerate(followed.steps) if step.may_fail}
    read_by_plan = set()
    for index, exchange in enumerate(conversation.calls):
        if by_plan.on(exchange.reply):
            read_by_plan.add(index)
        if assigned.probe or "error" in by_plan.on(exchange.reply) | by_answer.on(exchange.reply):
            errors_expected.add(index)
    return Replay(
        answer,
        followed.departure,
        reads.copies(),
        errors_expected,
        read_by_plan,
        bool(by_answer),
        [indexes[id(step)] for step in followed.steps],
        keys_missed,
        followed.no_value,
    )


def warm_answer(assigned: Assignment, conversation: Conversation, repeat: int) -> Answer:
    context = _follow_arm(assigned, conversation, conversation.calls_in(repeat)).context
    template = assigned.arm.answer
    return scripted_answer(template, context, replies=[], reads=Reads([]))


@dataclass
class Followed:
    """What came of following steps over recorded calls."""

    context: Json
    departure: str | None = None
    steps: list[Step] = field(default_factory=list)
    """The step of each call that the plan made."""
    no_value: NoValue | None = None


def _follow_arm(
    assigned: Assignment, conversation: Conversation, calls: list[Exchange]
) -> Followed:
    named = _follow(assigned, assigned.setup, {}, conversation.calls_in(SETUP)).context
    return _follow(assigned, assigned.arm.plan, named, calls)


def _follow(
    assigned: Assignment, steps: list[Step], named: Json, calls: list[Exchange]
) -> Followed:
    made_by: list[Step] = []
    try:
        plan = Plan(steps, assigned.context(SCRATCH) | named, until_error=assigned.probe)
        departure = _advance_through(plan, calls, made_by)
    except AssayError as error:
        no_value = error.__cause__ if isinstance(error.__cause__, NoValue) else None
        departure = f"the plan cannot go on: {error}"
        return Followed(assigned.context(SCRATCH), departure, made_by, no_value)
    return Followed(plan.context, departure, made_by)


def _advance_through(plan: Plan, calls: list[Exchange], made_by: list[Step]) -> str | None:
    """Adds the step of each call to `made_by`."""
    for number, exchange in enumerate(calls, 1):
        made = exchange.call
        planned = plan.call
        if planned is None:
            return f"call {number}, {made.tool}, is beyond the plan"
        if made.tool != planned.tool:
            return f"call {number} is {made.tool}, not {planned.tool}"
        if problem := difference(planned.args, made.args, "args"):
            return f"call {number}, {made.tool}: {problem}"
        if plan.step:
            made_by.append(plan.step)
        if exchange.reply is None:
            return f"call {number}, {made.tool}, got no usable reply"
        plan.advance(exchange.reply)
    if plan.call:
        return f"call {len(calls) + 1}, {plan.call.tool}, was never made"
    return None
