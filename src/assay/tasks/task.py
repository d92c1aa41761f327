"""A task: a question, its calls with their replies, and an answer, wherever it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from assay.base.schema import Json
from assay.measure.receipts.format import Usage
from assay.replies.reply import Call, Copy, Reply


@dataclass
class ToolUse:
    server: str | None
    """None for a tool of the client's own."""
    call: Call
    reply: Reply | None = None
    """As the client was delivered it, so far as the file tells. None if no reply came."""
    shown: str | None = None
    """The text that the model was given, if the file tells."""
    clipped: bool = False
    """Whether the client cut the reply, or gave its model a notice instead."""
    is_partial: bool = False
    """Whether the file lacks part of a long reply, so that `reply` is too small, or None."""
    tools: list[Json] = field(default_factory=list, repr=False)
    """The catalog after the call, if the file tells."""
    copies_read: frozenset[Copy] = frozenset()
    """The copies of the reply that a plan's later call or its answer read."""


@dataclass(frozen=True)
class Pass:
    """Work that the provider did within a request and bills beside it, such as an advisor's."""

    model: str
    """Empty if it is the request's own."""
    usage: Usage
    hour_writes: int = 0


@dataclass(frozen=True)
class Extras:
    """What changes the price of a request, beyond the four counts of its usage."""

    hour_writes: int = 0
    """The cache writes that are kept for an hour."""
    web_searches: int = 0
    first_pass: Usage | None = None
    """If the usage adds up several passes of the model, the first of them."""
    other_passes: tuple[Pass, ...] = ()
    unpriced: tuple[str, ...] = ()
    """The fields of the usage whose price is not known."""


@dataclass
class ModelResponse:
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
    thought: str = ""
    """The model's thinking, so far as the file holds it."""
    extras: Extras = Extras()


@dataclass
class Task:
    question: str
    """Empty if the file does not hold it."""
    responses: list[ModelResponse] = field(default_factory=list)
    answer: str | None = None
    tools: list[Json] = field(default_factory=list, repr=False)
    """The catalog before the first call, which only `assay record` and receipts keep."""
    instructions: str = ""
    """What the server asked that a model be told."""

    @property
    def uses(self) -> list[ToolUse]:
        return [use for response in self.responses for use in response.uses]


def one_at_a_time(uses: Iterable[ToolUse]) -> list[ModelResponse]:
    """Returns a plan's calls as a model would make them: one in each response, then the answer."""
    return [*(ModelResponse(uses=[use]) for use in uses), ModelResponse()]
