"""A task apart from any client: what was asked, offered, called and replied."""

from dataclasses import dataclass
from functools import cached_property

from pydantic_core import to_json

from assay.base.schema import Json
from assay.measure.receipts.conversation import Conversation
from assay.replies.reply import Call, Copy, Reply, compact


@dataclass(frozen=True)
class Turn:
    call: Call
    reply: Reply | None
    copies_read: frozenset[Copy]
    """The copies of the reply that a later call or the answer used."""
    tools: list[Json]
    """The catalog after the call."""

    @cached_property
    def arguments(self) -> str:
        return compact(self.call.args)

    @property
    def structured(self) -> str:
        """The structured copy of the reply, as JSON."""
        return self.reply.structured_json if self.reply else "null"


@dataclass(frozen=True)
class Task:
    prompt: str
    instructions: str
    tools: list[Json]
    turns: list[Turn]

    @cached_property
    def catalogs(self) -> list[bytes]:
        """The catalog before the first call and after each, as JSON that can key a cache."""
        tools = self.tools
        catalogs = [to_json(tools)]
        for turn in self.turns:
            catalogs.append(catalogs[-1] if turn.tools == tools else to_json(turn.tools))
            tools = turn.tools
        return catalogs


def task_of(conversation: Conversation, prompt: str, copies_read: list[frozenset[Copy]]) -> Task:
    """Reads a task from a conversation. `copies_read` has an entry for each reply that came."""
    unclaimed = iter(copies_read)
    turns = []
    for index, exchange in enumerate(conversation.calls):
        read: frozenset[Copy] = frozenset()
        if exchange.reply:
            read = next(unclaimed, read)
        turns.append(Turn(exchange.call, exchange.reply, read, conversation.tools_after(index)))
    return Task(prompt, conversation.instructions, conversation.tools, turns)
