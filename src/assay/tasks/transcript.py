"""A file's sequence of tasks, in one form for every client."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from assay.base.schema import Json
from assay.spec.metrics import Cli
from assay.tasks.task import ModelResponse, Task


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
    billed_usd: float | None = None
    """The bill, if the file states one."""
    skipped: Counter[str] = field(default_factory=Counter)
    """The lines that were left out, counted by reason."""

    @property
    def responses(self) -> list[ModelResponse]:
        return [response for task in self.tasks for response in task.responses]
