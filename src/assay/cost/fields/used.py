"""Asks the tracer which fields of each reply were used."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from assay.cost.fields.field import Fields
from assay.cost.fields.in_json import unquoted
from assay.replies.trace.later import Later
from assay.replies.trace.seen import Seen, Source
from assay.tasks.task import Task, ToolUse

WHOLE_FLOAT = re.compile(r"-?\d+\.0")


def traced(tasks: Sequence[Task]) -> Iterator[tuple[ToolUse, Callable[[Fields], set[str]]]]:
    """Yields each use, the last first, with a function that picks the used paths of its reply.

    Call it before taking the next use, whose calls are added to what came later.
    """
    steps = list(enumerate((task, response) for task in tasks for response in task.responses))
    known = Seen()  # what the model had without a reply
    for step, (task, response) in steps:
        asked = task.question if response is task.responses[0] else ""
        known.add_values([asked, *(use.call.args for use in response.uses)], step)
    offered = {str(tool.get("name")) for task in tasks for tool in task.tools}
    later = Later(offered | {use.call.tool for task in tasks for use in task.uses})
    for step, (task, response) in reversed(steps):
        if response is task.responses[-1]:
            later.add_answer(task.answer or "")
        for use in response.uses:
            yield use, partial(_used, later, known, step)
        for use in response.uses:
            later.add_arguments(use.call.args)


def _used(later: Later, known: Seen, step: int, fields: Fields) -> set[str]:
    seen = Seen()
    for path, one in fields.items():
        seen.sources[Source(path)].add(map(_read, set(one.values)))
    used = set()
    for source, value in later.taken_from(seen):
        if source.path not in used and not known.gives(value, step):
            used.add(source.path)
    return used


def _read(value: str) -> str:
    return value.removesuffix(".0") if WHOLE_FLOAT.fullmatch(value) else unquoted(value)
