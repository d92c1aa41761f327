"""Judges what was said in a trial. Trials that said the same get the same assessment."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from assay.base.errors import AssayError
from assay.base.files import digest_json
from assay.base.schema import Json
from assay.cost.copies import duplicate_bytes
from assay.cost.measure import MeasuredConversation, Metering, measure
from assay.cost.measurement import as_lower_bounds
from assay.cost.messages import split_tokens
from assay.cost.unseen import Unseen, unseen_data
from assay.judge.changes.playback import Playback
from assay.judge.grades.answer import Answer, NoAnswer
from assay.judge.grades.assignment import Assignment
from assay.judge.grades.citations import bad_citation
from assay.judge.grades.errors import BadReply, bad_replies
from assay.judge.grades.facts import missing_limitation, wrong_fact
from assay.judge.grades.format import Grade, judge
from assay.judge.grades.replay import replay, warm_answer
from assay.judge.grades.reshaped import idle_reshapes
from assay.judge.grades.rubric import Rubric
from assay.judge.grades.schemas import never_listed, schema_problems
from assay.judge.grades.state import wrong_state
from assay.judge.grades.unseen import dropped_keys_read
from assay.measure.receipts.conversation import Conversation, Exchange
from assay.measure.receipts.format import Status
from assay.replies.reply import Reply
from assay.spec.grading import LIMITATIONS
from assay.spec.metrics import METRICS
from assay.tasks.receipt import task_of


@dataclass(frozen=True)
class Assessment:
    answer: Json
    """The answer, which is empty if there was none."""
    grades: dict[str, Grade]
    measured: MeasuredConversation
    warnings: list[str]
    """Where the trial breaks the server's schemas, or reads what no model is given."""
    bad_replies: list[BadReply]
    unseen: Unseen
    duplicate_bytes: int
    split_tokens: int
    catalog_digest: str
    calls_digest: str
    playback: Playback | None
    """Kept only where the arms' replies are compared."""


def assess(
    conversation: Conversation, assigned: Assignment, rubric: Rubric, metering: Metering
) -> Assessment:
    receipt = conversation.receipt
    arm = assigned.arm
    replayed = replay(assigned, conversation, rubric.asks_for_claims)
    task = task_of(conversation, assigned.prompt, replayed.copies_read)

    grades = _answer_grades(assigned, rubric, conversation, replayed.answer)
    state = assigned.state
    if state and receipt.status == Status.COMPLETED:
        grades["state"] = attempt(
            lambda: wrong_state(rubric.root, state, assigned.context, conversation)
        )
    if arm.plan or assigned.scripted:
        grades["plan"] = judge(replayed.departure)
    else:
        grades["plan"] = Grade(result="ungraded", reason="the arm has no plan")

    bad = bad_replies(conversation, replayed, assigned.scripted)
    warnings = [each.problem for each in bad if not each.handled]
    has_scripted_claims = assigned.scripted and rubric.asks_for_claims and not assigned.probe
    answered = not isinstance(replayed.answer, NoAnswer)
    if has_scripted_claims and answered and not replayed.answer_reads_reply:
        warnings.append("the answer reads no reply, so being right says nothing of the server")

    measured = measure(conversation, task, metering)
    read_unseen = list(dropped_keys_read(assigned, conversation, rubric.asks_for_claims, replayed))
    if read_unseen:  # a model would have to get that data in some other way, and pay for it
        counts = as_lower_bounds(measured.counts, METRICS, read_unseen[0])
        measured = replace(measured, counts=counts)

    return Assessment(
        answer={} if isinstance(replayed.answer, NoAnswer) else replayed.answer,
        grades=grades,
        measured=measured,
        warnings=[
            *schema_problems(conversation),
            *warnings,
            *never_listed(arm.named_tools(), conversation),
            *idle_reshapes(arm.reshape, conversation.calls),
            *read_unseen,
        ],
        bad_replies=bad,
        unseen=unseen_data(conversation),
        duplicate_bytes=sum(duplicate_bytes(reply) for reply in conversation.replies),
        split_tokens=sum(split_tokens(reply) for reply in conversation.replies),
        catalog_digest=_digest_catalog(conversation),
        calls_digest=_digest_calls(conversation.calls),
        playback=Playback(conversation, task, assigned, replayed, bad)
        if assigned.compared
        else None,
    )


def grade_answer(rubric: Rubric, answer: Json, replies: list[Reply]) -> dict[str, Grade]:
    grades = {"facts": attempt(lambda: wrong_fact(rubric, answer))}
    citations = rubric.grading.citations
    if citations:
        grades["citations"] = attempt(lambda: bad_citation(rubric, citations, answer, replies))
    limitations = rubric.grading.limitations
    if limitations:
        grades["limitations"] = judge(missing_limitation(limitations, answer.get(LIMITATIONS)))
    return grades


def _answer_grades(
    assigned: Assignment, rubric: Rubric, conversation: Conversation, answer: Answer
) -> dict[str, Grade]:
    if not conversation.receipt.counted:
        return {"facts": Grade(result="ungraded", reason="the trial does not count")}
    if isinstance(answer, NoAnswer) and answer.is_overdue:
        return {"facts": Grade(result="ungraded", reason=answer.reason)}
    if isinstance(answer, NoAnswer):
        return {"facts": judge(answer.reason)}
    if assigned.probe:
        return {"facts": judge(None)}
    rubric = rubric.trusting(answer)  # it is held to the baseline's once its pair is whole
    grades = grade_answer(rubric, answer, conversation.replies)
    if grades["facts"].result == "passed":
        grades["facts"] = attempt(lambda: _wrong_when_warm(assigned, rubric, conversation))
    return grades


def _wrong_when_warm(
    assigned: Assignment, rubric: Rubric, conversation: Conversation
) -> str | None:
    """A quick repeat counts only if it is right too."""
    for repeat in range(1, assigned.warm + 1):
        answer = warm_answer(assigned, conversation, repeat)
        problem = answer.reason if isinstance(answer, NoAnswer) else wrong_fact(rubric, answer)
        if problem:
            return f"in warm repeat {repeat}, {problem}"
        if _errors(conversation.calls_in(repeat)) > _errors(conversation.calls):
            return f"in warm repeat {repeat}, a call failed that had succeeded"
    return None


def _errors(calls: list[Exchange]) -> int:
    return sum(exchange.reply is None or exchange.reply.error for exchange in calls)


def attempt(find_problem: Callable[[], str | None]) -> Grade:
    """A broken grader says nothing about the answer."""
    try:
        return judge(find_problem())
    except AssayError as error:
        return Grade(result="ungraded", reason=f"the grader is broken: {error}")


def _digest_catalog(conversation: Conversation) -> str:
    tools = [listing.tools for listing in conversation.listings]
    return digest_json([conversation.instructions, tools])


def _digest_calls(calls: list[Exchange]) -> str:
    said = []
    for exchange in calls:
        result = exchange.reply.result if exchange.reply else None
        said.append([exchange.call.tool, exchange.call.args, result])
    return digest_json(said)
