"""A file's sequence of tasks, in one form for every client."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from assay.base.schema import Json
from assay.measure.receipts.format import Usage
from assay.spec.metrics import Cli
from assay.tasks.task import ModelResponse, Task


@dataclass(frozen=True)
class StatedBill:
    """The client's running total, which goes on through resumes, forks and sub-agents."""

    usd: float
    by_model: dict[str, Usage] = field(default_factory=dict)


@dataclass
class Transcript:
    """One agent's conversation. A sub-agent has one of its own."""

    file: Path
    client: Cli | None
    """None if the file does not say, or names another client."""
    tasks: list[Task] = field(default_factory=list)
    is_subagent: bool = False
    tools: list[Json] | None = None
    """The catalog of the connection, even if no call followed. Only some files keep it."""
    offered: list[tuple[str, str]] = field(default_factory=list)
    """The server and the name of each MCP tool on offer, if the file lists them."""
    is_stream: bool = False
    """Whether it is what Claude Code printed, in which only a result tells the true output."""
    defers_tools: bool = False
    """Whether the file shows that definitions were held back until the model searched."""
    stated: StatedBill | None = None
    """The bill of this agent and the sub-agents that follow it, if the file states one."""
    set_aside: StatedBill | None = None
    """A stated bill that is for other requests than the file's."""
    skipped: Counter[str] = field(default_factory=Counter)
    """The lines that were left out, counted by reason."""
    id: str = ""
    parent: str = ""
    """The `id` of a sub-agent's parent, where only that ties their files together."""

    @property
    def responses(self) -> list[ModelResponse]:
        return [response for task in self.tasks for response in task.responses]
