"""Marks the wasted calls of a task. A call gets one mark at most, so that the kinds add up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from assay.cost.profile.ledger import SEARCHES
from assay.cost.profile.waste import arguments
from assay.cost.profile.waste.lists import Step, walks
from assay.tasks.clients.notices import notice_in
from assay.tasks.task import Task, ToolUse

WasteKind = Literal["oversize", "errors", "repeats", "paging", "per_item", "tool_search"]
Tool = tuple[str | None, str]

# The clients' own tools that can open a file.
READERS = {"Bash", "Read", "Grep", "run_shell_command", "read_file", "grep_search"}
SIDE_FOLDERS = ("tool-results", "tool-outputs")
SHORTEST_PATH = 6
FILE_NAME = re.compile(r"(?<![\w-])[\w-]+\.(?:txt|json)\b")


@dataclass(frozen=True)
class Mark:
    kind: WasteKind
    cause: ToolUse
    """The call whose tool is to be changed. For digging, that with the oversize reply."""
    argument: str | None = None
    """The one that the change is about."""
    needs_call: bool = False
    """Whether the model would still make this call after the change."""
    needs_reply: bool = False
    """Whether it would still be given this data."""


Marks = dict[int, Mark]  # by the identity of the call
Found = Iterator[tuple[ToolUse, Mark]]


def marks_of(task: Task, saved: dict[str, ToolUse]) -> Marks:
    """`saved` has the oversize replies by the name of their file, and outlasts a task."""
    steps = [
        (n, use) for n, each in enumerate(task.responses) for use in each.uses if _is_seen(use)
    ]
    served = [(number, use) for number, use in steps if use.server]
    marks: Marks = {}
    for found in (
        _oversize(steps, saved),
        _errors(served),
        _repeats(task),
        _paging(served),
        _retries(served),
        _searches(steps),
    ):
        for use, mark in found:
            marks.setdefault(id(use), mark)
    free = [use for _, use in served if use.reply and id(use) not in marks]
    for name, uses in walks(steps, free):
        for use in uses:
            marks[id(use)] = Mark("per_item", use, name, use is uses[0], needs_reply=True)
    return marks


def _is_seen(use: ToolUse) -> bool:
    """A script's calls cost the model nothing, as it is shown only what the script prints."""
    return not (use.server and use.shown == "" and use.reply and use.reply.text)


def _tool(use: ToolUse) -> Tool:
    return use.server, use.call.tool


def _failed(use: ToolUse) -> bool:
    return bool(use.reply and use.reply.error)


def _is_oversize(use: ToolUse) -> bool:
    return bool(use.server) and use.clipped and not _failed(use)


def _oversize(steps: Sequence[Step], saved: dict[str, ToolUse]) -> Found:
    """The replies that the client clipped or replaced, and its own tools' calls on their files."""
    asked: set[tuple[Tool, str]] = set()
    latest: ToolUse | None = None
    stubs = list(SIDE_FOLDERS)  # what may be left of a path
    is_pathless, since = (
        False,
        0,
    )  # whether the notice names no place, and no server was called since
    for number, use in steps:
        if _is_oversize(use):
            listing = _tool(use), arguments.listing(use.call.args)
            size = arguments.size_in(use.call.args)
            yield use, Mark("oversize", use, size, needs_call=listing not in asked)
            asked.add(listing)
            notice = notice_in(use.shown or "")
            has_path = len(notice.saved_to) >= SHORTEST_PATH
            if notice.file_name:
                saved[notice.file_name] = use
            if has_path or use.reply is None:
                latest, since, is_pathless = use, number, not has_path
                stubs = [*SIDE_FOLDERS, *[notice.saved_to] * has_path]
        elif use.server:
            is_pathless = is_pathless and number == since
        else:
            text = " ".join(map(str, use.call.args.values()))
            names = FILE_NAME.findall(text)
            cause = next((saved[name] for name in names if name in saved), None)
            is_next = is_pathless and number > since and use.call.tool in READERS
            is_another = saved and names  # the client saves its own tools' long output there too
            if not cause and (is_next or (not is_another and any(stub in text for stub in stubs))):
                cause = latest
            if cause:
                yield use, Mark("oversize", cause)


def _retries(served: Sequence[Step]) -> Found:
    """The next call that asks for what an oversize reply held."""
    waiting: dict[Tool, Step] = {}
    for number, use in served:
        since, cause = waiting.get(_tool(use), (number, use))
        if since < number and arguments.asks_again(cause.call.args, use.call.args):
            del waiting[_tool(use)]
            name = arguments.size_in(use.call.args)
            yield use, Mark("oversize", cause, name, needs_reply=True)
        if _is_oversize(use):
            waiting[_tool(use)] = number, use


def _errors(served: Sequence[Step]) -> Found:
    """Each failed call. The guess that worked is no waste, nor can a last error be spared."""
    following: dict[Tool, ToolUse] = {}
    for _, use in reversed(served):
        if _failed(use):
            guess = following.get(_tool(use))
            name = arguments.changed(use.call.args, guess.call.args) if guess else None
            is_last = use is served[-1][1]
            yield use, Mark("errors", use, name, needs_call=is_last, needs_reply=is_last)
        following[_tool(use)] = use


def _repeats(task: Task) -> Found:
    """The same call with the same reply as the last time, while the model still had that."""
    last: dict[tuple[Tool, str], object] = {}
    for response in task.responses:
        if response.starts_anew:
            last.clear()
        for use in response.uses:
            if use.server and use.reply and _is_seen(use):
                call = _tool(use), arguments.spelt(use.call.args)
                reply = use.reply.blocks, use.reply.structured
                if last.get(call) == reply:
                    yield use, Mark("repeats", use)
                last[call] = reply


def _paging(served: Sequence[Step]) -> Found:
    """Each page after the first that was asked for."""
    lists: set[tuple[Tool, str]] = set()
    tools: set[Tool] = set()
    for _, use in served:
        args = use.call.args
        listing = _tool(use), arguments.listing(args)
        if use.reply and (name := arguments.later_page_in(args)):
            # A cursor can stand for the query that made it.
            goes_on = arguments.is_cursor(name, args[name]) and _tool(use) in tools
            if goes_on or listing in lists:
                yield use, Mark("paging", use, name, needs_reply=True)
        if not _failed(use):
            lists.add(listing)
            tools.add(_tool(use))


def _searches(steps: Sequence[Step]) -> Found:
    """Each search for tools. Its cause is the next call of a server's, or else itself."""
    following = None
    for _, use in reversed(steps):
        if use.server:
            following = use
        elif use.call.tool in SEARCHES:
            query = str(use.call.args.get("query")).lower()
            if "mcp" in query or not query.startswith("select:"):  # not the client's own, by name
                mark = Mark("tool_search", use)
                yield use, replace(mark, cause=following, needs_reply=True) if following else mark
