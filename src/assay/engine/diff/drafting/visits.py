"""A call that was made while exploring, with where each of its values came from."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from assay.base.secrets import MASK, masked_json
from assay.engine.diff.drafting.meaning import Meaning
from assay.engine.diff.drafting.wants import Want, nested
from assay.judge.changes.playback import given
from assay.replies.paths import Steps, leaves
from assay.replies.reply import Call, Reply
from assay.replies.trace.locate import Place

OPENS_AS_ERROR = re.compile(r"(?i)\W*(error|failed)\b(?!\W*(null|none|false)\b)")


@dataclass(frozen=True, eq=False)
class Found:
    """A value that a call could be given."""

    value: Any
    meaning: Meaning
    source: "Visit | None" = None
    place: Place | None = None
    """Where the source's reply has it, unless it was put together."""
    row: Steps = ()
    is_own: bool = False
    """Whether the schema offers it, or Assay made it up, so that it names nothing in the data."""

    @cached_property
    def may_be_written(self) -> bool:
        """The calls file is committed, and a default may be the server's own key."""
        name = "_".join(self.meaning.name)
        is_masked = MASK.search(ascii(self.value).encode())
        return masked_json(self.value, name) == self.value and not is_masked


@dataclass(frozen=True)
class Choice:
    found: Found
    value: Any
    """In the type that the argument takes."""
    fit: int = 10


Guess = dict[Want, Choice]


def call_of(tool: str, guess: Guess) -> Call:
    return Call(tool, nested({want: choice.value for want, choice in guess.items()}))


@dataclass(eq=False)
class Visit:
    tool: str
    guess: Guess
    reply: Reply
    finds: list[Found] = field(default_factory=list)
    set_up_as: str | None = None
    """The name of the reply, if the call is one of the set-up."""

    @cached_property
    def chain(self) -> list["Visit"]:
        """The calls that lead to this one, in order, and then itself."""
        sources = filter(None, (choice.found.source for choice in self.guess.values()))
        return [*dict.fromkeys(visit for source in sources for visit in source.chain), self]

    @property
    def is_empty(self) -> bool:
        """Tells of a reply with nothing in it, or with a list that has no rows and little else."""
        if len(self.reply.texts) < len(self.reply.blocks):
            return False
        parsed = given(self.reply, "structured")
        cells = list(leaves(parsed.data))
        asked = [choice.value for choice in self.guess.values()]
        told = [(steps, it) for steps, it in cells if it not in (None, "", [], {}, *asked)]
        if sum(value == [] and len(steps) <= 2 for steps, value in cells) == 1:
            has_rows = any(isinstance(step, int) for steps, _ in told for step in steps)
            return not has_rows and sum(isinstance(value, str) for _, value in told) < 2
        is_echo = any(value in asked for _, value in cells)
        return not (told or is_echo or parsed.prose.strip())


def is_refusal(reply: Reply) -> bool:
    """Many servers leave `isError` out, and open the reply with the word."""
    data = reply.data
    if reply.error or (isinstance(data, dict) and data.get("error")):
        return True
    return data is reply.structured and bool(OPENS_AS_ERROR.match(reply.text))
