"""A finding, and the one function that turns findings into the decision."""

from collections.abc import Iterable
from enum import IntEnum
from hashlib import sha256
from typing import Any, Literal

from pydantic import Field

from assay.base.schema import Schema, Text

# `broken` is said of the run itself, and the others of the candidate.
Level = Literal["fail", "broken", "review", "note"]


class Exit(IntEnum):
    """A decision, as its exit code. 2 is left for a mistake on the command line."""

    PASSED = 0
    REGRESSION = 1
    NOT_ENOUGH_EVIDENCE = 3
    BROKEN = 4


# The gravest comes first. A regression is more useful to hear of than a broken run.
EXITS: dict[Level, Exit] = {
    "fail": Exit.REGRESSION,
    "broken": Exit.BROKEN,
    "review": Exit.NOT_ENOUGH_EVIDENCE,
    "note": Exit.PASSED,
}
WORST_FIRST = tuple(EXITS.values())


class Finding(Schema):
    """One thing that a rule saw."""

    rule: str
    level: Level
    tool: Text = ""
    """Empty if it is of the server or the run as a whole."""
    path: Text = ""
    """The place in a reply, or in the tool's entry in the catalog."""
    message: Text
    accepted: bool = False
    cases: list[str] = []
    line: list[Any] = Field(default=[], exclude=True)
    """The message in spans, of which a report quotes those that a server or a user wrote."""
    size: float = Field(default=0, exclude=True)
    """How large it is. An acceptance covers nothing larger."""
    marks: list[str] = Field(default=[], exclude=True)
    """A digest of each thing that it covers. An acceptance covers no other."""
    places: list[str] = Field(default=[], exclude=True)
    """The paths or edits that it stands for."""


WHOLE = "all"  # the mark of a loss that covers any other at its path


def mark_of(text: str) -> str:
    return sha256(ascii(text).encode()).hexdigest()[:6]


def decide(findings: Iterable[Finding]) -> Exit:
    """Returns the gravest level that has not been accepted."""
    standing = (EXITS[finding.level] for finding in findings if not finding.accepted)
    return min(standing, key=WORST_FIRST.index, default=Exit.PASSED)
