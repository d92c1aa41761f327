"""Makes a case of each question in a transcript, with only what a replay needs."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from assay.base.errors import some_of
from assay.base.files import digest_json
from assay.base.secrets import MASKED, PAST_THE_CUT
from assay.engine.diff.live import bind, open_values
from assay.engine.importing.masks import Masks
from assay.engine.importing.names import by_calls, by_words
from assay.replies.paths import Steps, leaves, spell
from assay.replies.reply import Call, compact
from assay.replies.trace.locate import PROSE, Place, mentions
from assay.spec.calls import Calls
from assay.spec.plans.steps import Step
from assay.spec.plans.templates import literal
from assay.tasks.task import Task, ToolUse
from assay.tasks.transcript import Transcript

MAX_QUESTION = 1000  # characters
MAX_SAID = 2000
MAX_CALLS = 200
MAX_ARGUMENTS = 100_000  # characters, of all a case's calls
MAX_DEPTH = 32
LOOK_BACK = 50  # the calls of earlier questions in which an id is looked for

WAS = re.compile(r', was=(?:"(?:[^"\\]|\\.)*"|-?\d+)')


@dataclass(frozen=True)
class Asked:
    """What one question asked of one server."""

    server: str
    name: str
    case: Calls | None
    why_not: str = ""
    prompted: str = ""
    """A sub-agent's identity with its prompt as the question, which calls files may hold."""
    unnamed_in: Path | None = None
    """The file, if nothing in it says what was asked."""


def asked_in(transcript: Transcript, only: str | None) -> Iterator[Asked]:
    """Yields a case for each question and each server that it used, or the one that is named."""
    masks = None
    is_sub = transcript.is_subagent
    earlier: dict[str, list[ToolUse]] = {}
    for task in transcript.tasks:
        for server, uses in _by_server(task).items():
            if only in (None, server):
                masks = masks or Masks(transcript)
                before = earlier.setdefault(server, [])
                asked = _asked(server, task, uses, before[-LOOK_BACK:], masks, is_sub)
                is_recording = transcript.tools is not None  # whose folder is that of `--to`
                is_unnamed = not (is_sub or is_recording or task.question.strip())
                yield replace(asked, unnamed_in=transcript.file if is_unnamed else None)
                before += uses


def servers_in(transcript: Transcript) -> set[str]:
    return {server for task in transcript.tasks for server in _by_server(task)}


def identity(question: str, plan: Sequence[Step]) -> str:
    """Returns what repeats share: the words asked, and the calls but for the ids of that day."""
    calls = [[step.call, _without_ids(step.args)] for step in plan]
    return digest_json([re.findall(r"\w+", question.casefold()), calls])[:12]


def _without_ids(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_ids(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_ids(item) for item in value]
    return WAS.sub("", value) if isinstance(value, str) and "| value_at(" in value else value


def _by_server(task: Task) -> dict[str, list[ToolUse]]:
    """Leaves out the client's own tools, and calls that were interrupted."""
    found: dict[str, list[ToolUse]] = {}
    for use in task.uses:
        if use.server is not None and (use.reply or use.shown is not None):
            found.setdefault(use.server, []).append(use)
    return found


def _asked(
    server: str, task: Task, uses: list[ToolUse], earlier: list[ToolUse], masks: Masks, is_sub: bool
) -> Asked:
    """A sub-agent's prompt is no question, though the values that it gave came from no reply."""
    prompt = _excerpt(task.question, MAX_QUESTION, masks)
    text = "" if is_sub else prompt
    why_not = _past_limits(uses)
    name = by_words(text) or by_calls([_masked(use.call, masks, not why_not) for use in uses])
    if why_not:
        return Asked(server, name, None, why_not)
    uses = _with_sources(uses, earlier, task.question)
    plan, masked = _plan(uses, task.question, masks)
    case = Calls(
        question=text,
        plan=plan,
        said=_excerpt(task.answer or "", MAX_SAID, masks) or None,
        skip=bool(masked) and f"a secret was masked in {some_of(masked)}",
        if_read_only=True,
        imported=identity(text, plan),
    )
    return Asked(server, name, case, prompted=identity(prompt, plan))


def _masked(call: Call, masks: Masks, with_values: bool) -> Call:
    values = leaves(call.args) if with_values else ()
    args = {spell(steps): masks.value(steps, value) for steps, value in values}
    return Call(masks.text(call.tool), args)


def _excerpt(text: str, limit: int, masks: Masks) -> str:
    text = masks.text(text.strip()[: limit + PAST_THE_CUT])
    if len(text) <= limit:
        return text
    # Half an id or a number would pass for another value.
    return re.sub(r"[!-~]{1,200}\Z", "", text[:limit]).rstrip() + " …"


def _past_limits(uses: list[ToolUse]) -> str:
    arguments = [use.call.args for use in uses]
    if len(uses) > MAX_CALLS:
        return f"it has over {MAX_CALLS} calls"
    if any(len(steps) > MAX_DEPTH for steps, _ in leaves(arguments)):
        return f"its arguments nest over {MAX_DEPTH} deep"
    if len(compact(arguments)) > MAX_ARGUMENTS:
        return f"its arguments have over {MAX_ARGUMENTS:,} characters"
    try:
        json.dumps(arguments, allow_nan=False)
    except ValueError:
        return "an argument is not a finite number"
    return ""


def _with_sources(uses: list[ToolUse], earlier: list[ToolUse], question: str) -> list[ToolUse]:
    """Puts first the calls of earlier questions that gave an id which a follow-up uses."""
    wanted = open_values(_bound(uses, question), question)
    for use in reversed(earlier):
        given = f"{use.reply.text}\n{use.reply.structured_json}" if use.reply else ""
        if any(mentions(given, value) for value in wanted) and not _past_limits([use, *uses]):
            plan = _bound([use, *uses], question)
            if open_values(plan[1:], question) < wanted:
                uses, wanted = [use, *uses], open_values(plan, question)
    return uses


def _bound(uses: list[ToolUse], question: str) -> list[Step]:
    return bind([_step(use) for use in uses], [use.reply for use in uses], question)


def _step(use: ToolUse) -> Step:
    failed = use.reply is not None and use.reply.error
    return Step(call=literal(use.call.tool), args=literal(use.call.args), may_fail=failed)


def _plan(uses: list[ToolUse], question: str, masks: Masks) -> tuple[list[Step], list[str]]:
    """Returns the steps, and the arguments in which something had to be masked."""
    masked: dict[str, None] = {}

    def cleaned(tool: str, steps: Steps, raw: Any, bound: Any) -> Any:
        if isinstance(raw, dict):
            keys = {key: masks.text(key) for key in raw}
            if any(keys[key] != key for key in raw):
                masked[f"an argument of {tool}"] = None
            return {keys[k]: cleaned(tool, (*steps, keys[k]), raw[k], bound[k]) for k in raw}
        if isinstance(raw, list):
            pairs = enumerate(zip(raw, bound, strict=True))
            return [cleaned(tool, (*steps, index), *pair) for index, pair in pairs]
        if bound != literal(raw):
            return bound
        value = masks.value(steps, raw)
        if MASKED in str(value) and value != raw:
            masked[f"{spell(steps)} of {tool}"] = None
        return literal(value)

    replies = [use.reply for use in uses]
    steps = bind([_step(use) for use in uses], replies, question, partial(_public, masks))
    for index, (step, use) in enumerate(zip(steps, uses, strict=True)):
        tool = masks.text(use.call.tool)
        args = cleaned(tool, (), use.call.args, step.args)
        steps[index] = step.model_copy(update={"call": literal(tool), "args": args})
    return steps, list(masked)


def _public(masks: Masks, place: Place) -> Place | None:
    """Takes secrets out of a place. A token that a reply gave is found again by its path alone."""
    if masks.hides(place.path) or (place.path == PROSE and masks.hides(place.was)):
        return None
    return replace(
        place,
        was=None if masks.hides(place.was) else place.was,
        beside={}
        if any(map(masks.hides, [*place.beside, *place.beside.values()]))
        else place.beside,
    )
