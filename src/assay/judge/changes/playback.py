"""One trial's task, with its calls sorted by the step of the plan that made them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assay.base.schema import Json
from assay.cost.catalog import each_once
from assay.cost.messages import reply_tokens
from assay.judge.changes.catalog import offer
from assay.judge.grades.assignment import Assignment
from assay.judge.grades.errors import BadReply
from assay.judge.grades.replay import Replay
from assay.measure.receipts.conversation import Conversation
from assay.measure.receipts.format import Status
from assay.replies.parsed import Parsed
from assay.replies.read import read
from assay.replies.reply import Copy, Reply
from assay.tasks.task import Task, ToolUse


@dataclass(frozen=True, eq=False)
class Playback:
    conversation: Conversation
    task: Task
    assigned: Assignment
    replayed: Replay
    bad_replies: list[BadReply]

    @property
    def status(self) -> Status:
        return self.conversation.receipt.status

    @property
    def completed(self) -> bool:
        return self.status == Status.COMPLETED

    @cached_property
    def steps(self) -> dict[int, list[ToolUse]]:
        """The calls of each step that made any, by the step's index."""
        indexes = self.replayed.steps
        steps: dict[int, list[ToolUse]] = {}
        for number, use in enumerate(self.task.uses):
            # A masked argument stops the replay. Each call after it is taken for the next step.
            beyond = max(0, number + 1 - len(indexes))
            last = indexes[number - beyond] if indexes else -1
            steps.setdefault(last + beyond, []).append(use)
        return steps

    @cached_property
    def tools(self) -> dict[str, Json]:
        """Every tool that was offered, by name."""
        listings = [listing.tools for listing in self.conversation.listings]
        return {str(tool.get("name")): tool for tool in each_once(listings)}

    @cached_property
    def offer(self) -> Json:
        conversation = self.conversation
        names = [str(tool.get("name")) for tool in conversation.tools]
        later = [name for name in self.tools if name not in names]
        tools = [self.tools[name] for name in (*names, *later)]
        return offer(tools, conversation.instructions, conversation.capabilities)

    @cached_property
    def reply_tokens(self) -> dict[str, int]:
        """The tokens of each tool's replies."""
        tokens: dict[str, int] = {}
        for use in self.task.uses:
            tool = use.call.tool
            tokens[tool] = tokens.get(tool, 0) + (reply_tokens(use.reply) if use.reply else 0)
        return tokens


def good_replies(calls: list[ToolUse]) -> list[Reply]:
    return [use.reply for use in calls if use.reply and not use.reply.error]


def given(reply: Reply, copy: Copy) -> Parsed:
    """Returns what a model gets of a reply, from a client that prefers this copy."""
    if isinstance(error := reply.message.get("error"), dict):
        return read(str(error.get("message") or ""))
    if copy == "text" or reply.structured is None:
        return reply.parsed["text"]
    match reply.structured:
        # The Python SDK wraps whatever is no object, and some servers wrap their text.
        case {"result": list(rows)} | {"content": list(rows)} if _are_its_blocks(rows, reply):
            return reply.parsed["text"]
        case {"result": list(rows)} if len(reply.structured) == 1:
            return Parsed("json", rows, "")
        case {"result": str(text)} | {"content": str(text)} if len(reply.structured) == 1:
            return reply.parsed["text"] if text == reply.text else read(text)
    return reply.parsed["structured"]


def _are_its_blocks(rows: list[Any], reply: Reply) -> bool:
    if not (len(reply.structured) == 1 and rows and all(isinstance(row, dict) for row in rows)):
        return False
    return [{k: v for k, v in row.items() if v is not None} for row in rows] == reply.blocks
