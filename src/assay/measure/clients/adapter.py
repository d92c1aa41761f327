"""What Assay needs to know of an agent CLI."""

import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from assay.base.schema import Json
from assay.measure.clients import guard
from assay.measure.models.apis.api import Api
from assay.measure.receipts.format import Ending
from assay.spec.config import Client


@dataclass(frozen=True)
class Setup:
    """What an adapter is given to start its CLI for one trial."""

    client: Client
    home: str  # the fresh profile
    server: list[str]  # the command that reaches the arm's server
    url: str  # of the model proxy
    key: str  # the dummy that the proxy accepts
    seconds: float


@dataclass(frozen=True)
class Invocation:
    """How to start a CLI. The prompt is not here: it goes to stdin."""

    args: list[str]
    env: dict[str, str]
    files: dict[str, str]  # by path in the profile


class Adapter(ABC):
    api: Api
    transcripts: str  # a glob pattern in the profile
    # Text that the client makes up afresh in each trial, and what to count in its place.
    volatile: dict[str, str]
    aliases: str = "$^"  # the pattern of names for which the CLI itself chooses a model

    @abstractmethod
    def spell(self, tool: str, among: Collection[str] = ()) -> str:
        """Returns the name by which the model sees a tool, `among` the server's others."""

    @abstractmethod
    def invoke(self, setup: Setup) -> Invocation: ...

    @abstractmethod
    def follow(self, ending: Ending, event: Json) -> None:
        """Update the ending from one line of the CLI's output."""

    @abstractmethod
    def retain(self, record: Json) -> Iterator[Json]:
        """Yields the tool calls, outputs and usage in one line of the CLI's transcript."""


def guard_hook(reader: str, saved_results: str) -> Json:
    """Returns a hook that refuses every call but one of `reader` on a path of that pattern."""
    command = shlex.join([sys.executable, "-I", "-S", guard.__file__, reader, saved_results])
    # A crash must refuse the call too, and clients let it by after exit code 1.
    return {"type": "command", "command": f"{command} || exit 2"}


def only(record: Any, *keys: str) -> Json:
    return {key: record[key] for key in keys if key in record}


UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
A_UUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
