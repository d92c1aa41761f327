"""Finds the tool that asks for an id which the candidate dropped, though no case passes it on."""

import re
from collections.abc import Iterator, Sequence

from assay.judge.changes.playback import Playback, good_replies
from assay.judge.changes.record import Dropped
from assay.replies.reply import compact

WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")


def name_takers(dropped: Sequence[Dropped], baseline: Playback, candidate: Playback) -> None:
    """Sets `taken_by` where the task gives the value nowhere, and another tool requires it."""
    ids = [(drop, name) for drop in dropped if (name := id_name(drop.path)) and not drop.needed]
    if not ids:
        return
    before, after = _all_said(baseline), _all_said(candidate)
    # A task that passes such an id itself has one to pass again.
    passed = {words_of(key) for use in candidate.task.uses for key in use.call.args}
    for drop, name in ids:
        if name not in passed and drop.sample in before and drop.sample not in after:
            takers = (each for each in _requiring(name, candidate) if each[0] != drop.tool)
            drop.taken_by = next(takers, None)


def id_name(path: str) -> tuple[str, ...]:
    """Returns `thread id` for `notes[].threadId` or `threads[].id`. Other fields name no id."""
    *_, holder, field = map(words_of, ["", *path.split(".")])
    if field == ("id",) and holder:
        return (*holder[:-1], holder[-1].removesuffix("s"), "id")
    return field if len(field) > 1 and field[-1] == "id" else ()


def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in WORD.findall(name))


def _requiring(name: tuple[str, ...], trial: Playback) -> Iterator[tuple[str, str]]:
    for tool, entry in trial.tools.items():
        match entry:
            case {"inputSchema": {"required": list(required)}}:
                yield from ((tool, str(it)) for it in required if words_of(str(it)) == name)


def _all_said(trial: Playback) -> str:
    uses = trial.task.uses
    replies = (reply.text + reply.structured_json for reply in good_replies(uses))
    return "\n".join([*replies, *(compact(use.call.args) for use in uses)])
