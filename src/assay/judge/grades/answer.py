"""Finds a trial's answer: in an arm's templates, in a model's last message, or in a refusal."""

import json
import re
from dataclasses import dataclass

from assay.base.schema import Json
from assay.replies.difference import show
from assay.replies.reply import Reply
from assay.spec.plans.reads import Reads
from assay.spec.plans.templates import TemplateError, render

MAX_ANSWER_CHARACTERS = 2**20


@dataclass(frozen=True)
class NoAnswer:
    reason: str
    is_overdue: bool = False
    """Whether the template ran out of time, which says nothing of the server."""


Answer = Json | NoAnswer


def scripted_answer(
    template: Json | str, context: Json, replies: list[Reply], reads: Reads
) -> Answer:
    try:
        answer = render(template, context)
    except TemplateError as error:
        reason = f"the answer {error}"
        errors = _read_errors(replies, reads)
        if errors:
            reason += f" (a call failed: {show(errors[-1], 300)})"
        return NoAnswer(reason, is_overdue=isinstance(error.__cause__, TimeoutError))
    if not isinstance(answer, dict):
        return NoAnswer(f"the answer is {show(answer)}, not an object")
    return answer


def spoken_answer(message: str) -> Answer:
    """Returns the last JSON object in a model's message. One in a code fence goes before prose."""
    message = message[-MAX_ANSWER_CHARACTERS:]
    fenced = re.findall(r"```(.*?)```", message, re.DOTALL)
    for text in [*reversed(fenced), message]:
        answer = _last_object(text)
        if answer is not None:
            return answer
    return NoAnswer(f"the final message holds no JSON object: {show(message, 200)}")


def refusal_answer(pattern: str, replies: list[Reply], reads: Reads) -> Answer:
    """A probe claims nothing, so its answer is empty if the server refused as expected."""
    errors = _read_errors(replies, reads)
    if any(re.search(pattern, text) for text in errors):
        return {}
    found = show(errors[0]) if errors else "none"
    return NoAnswer(f"expected a refusal like {show(pattern)}, found {found}")


def _last_object(text: str) -> Json | None:
    found: Json | None = None
    end = 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() < end:
            continue
        try:
            found, end = json.JSONDecoder().raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            end = error.pos  # an object inside a broken one is not the answer
        except RecursionError:
            break
    return found


def _read_errors(replies: list[Reply], reads: Reads) -> list[str]:
    failed = [reply for reply in replies if reply.error]
    for reply in failed:
        reads.note(reply, "text")
    return [reply.text for reply in failed]
