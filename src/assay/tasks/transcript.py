"""A record of real use, in one form for every client."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from assay.base.schema import Json
from assay.replies.reply import Call, Reply
from assay.spec.metrics import Cli


@dataclass(frozen=True)
class Usage:
    """What the provider counted for one request."""

    input_tokens: int
    """All of them, cached or not."""
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int


@dataclass
class ToolUse:
    server: str | None
    """None for a tool of the client's own."""
    call: Call
    reply: Reply | None = None
    """As the server sent it, so far as the file tells. None if no reply came."""
    shown: str | None = None
    """The text that the model was given, if the file tells."""
    clipped: bool = False
    """Whether the client cut the reply, or gave its model a notice instead."""
    is_partial: bool = False
    """Whether the file lacks part of a long reply, so that `reply` is too small, or None."""


@dataclass
class Response:
    """One response of the model, with the results of the tools that it called."""

    model: str | None = None
    usage: Usage | None = None
    told: str = ""
    """What the client added before the request, apart from results: a prompt, or a summary."""
    said: str = ""
    """What the model wrote, apart from calls."""
    uses: list[ToolUse] = field(default_factory=list)
    starts_anew: bool = False
    """Whether the history was replaced before the request, as by compaction or a rewind."""


@dataclass
class Question:
    text: str
    """Empty if the file does not hold it."""
    responses: list[Response] = field(default_factory=list)
    answer: str | None = None

    @property
    def uses(self) -> list[ToolUse]:
        return [use for response in self.responses for use in response.uses]


@dataclass
class Transcript:
    """One agent's conversation. A sub-agent has one of its own."""

    file: Path
    client: Cli | None
    """None if the file does not say, or names another client."""
    questions: list[Question] = field(default_factory=list)
    is_subagent: bool = False
    tools: list[Json] | None = None
    """The server's catalog, which only `assay record` and receipts keep."""
    billed_usd: float | None = None
    """The bill, if the file states one."""
    skipped: Counter[str] = field(default_factory=Counter)
    """The lines that were left out, counted by reason."""

    @property
    def responses(self) -> list[Response]:
        return [response for question in self.questions for response in question.responses]
