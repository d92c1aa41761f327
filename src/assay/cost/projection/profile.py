"""What was measured of each client. `make profiles` writes the files in `profiles/`."""

from functools import cache
from pathlib import Path

from pydantic import ConfigDict

from assay.base.schema import Json, Schema
from assay.replies.reply import Copy
from assay.spec.metrics import Cli

FOLDER = Path(__file__).with_name("profiles")


class Clip(Schema):
    """What a client makes of a long result. Lengths are in the client's own unit."""

    above: int
    """The longest result that escapes this clip."""
    head: int
    tail: int
    notice_tokens: int
    """What the client says in place of the rest."""


class ClientProfile(Schema):
    model_config = ConfigDict(frozen=True)

    pin: str
    settings: Json
    """The built-in client that was measured."""
    prompt_tokens: int = 0
    """The client's own prompt and tools."""
    search_tokens: int = 0
    """What a search adds, beside its query and the tools that it finds."""
    instructions_frame_tokens: int = 0
    """What the client puts around a server's instructions."""
    instructions_limit: int | None = None
    """How many characters of them the first request holds."""
    description_limit: int | None = None
    added_parameters: Json = {}
    """What the client adds to every input schema."""
    submits: Copy = "text"
    """The copy that the model gets of a result that has both."""
    result_frame_tokens: int = 0
    reminder_every: int | None = None
    """After this many steps, the client adds a message of its own."""
    reminder_tokens: int = 0
    clips: list[Clip] = []
    """The one for the longest results comes last."""


def path_of(cli: Cli) -> Path:
    return FOLDER / f"{cli}.json"


@cache
def profile_of(cli: Cli) -> ClientProfile:
    return ClientProfile.read(path_of(cli))
