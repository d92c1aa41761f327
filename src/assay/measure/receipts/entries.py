"""The entries of a journal. Each is checked when it is made, and not when the trial is over."""

from typing import Literal

from pydantic import Field

from assay.base.schema import Json, Schema
from assay.base.secrets import Place
from assay.measure.receipts.format import (
    ArtifactDigests,
    Capture,
    Edit,
    Ending,
    Frame,
    Origin,
    Presentation,
    Quirk,
    Request,
    Resources,
    Response,
    StateFile,
    Status,
    Stderr,
    Version,
)
from assay.spec.cohort import Names


class Opening(Names):
    """What is known before a trial starts. The fields are the receipt's."""

    schema_version: Version = 1
    cohort: str
    pair: int
    position: Literal[1, 2]
    pair_id: str | None = None
    arm: str
    scratch: str
    origin: Origin
    contended: bool


class Note(Schema):
    """What a trial has learnt. A later note replaces the fields that it sets.

    The defaults are those of a trial that was cut short.
    """

    status: Status = Status.INTERRUPTED
    detail: str = ""
    counted: bool = False
    masked: bool = False
    masked_in: dict[Place, list[str]] = Field(default_factory=dict)
    artifact: ArtifactDigests | None = None
    protocol: str | None = None
    quirks: list[Quirk] = Field(default_factory=list)
    resources: Resources | None = None
    stderr: Stderr = Field(default_factory=Stderr)
    written: dict[str, int] = Field(default_factory=dict)
    requested: Json = Field(default_factory=dict)
    presentation: Presentation | None = None
    ending: Ending | None = None
    client_resources: Resources | None = None
    client_stderr: Stderr | None = None

    # These become the receipt's `times`.
    server_started: float = 0
    seconds: float | None = None
    bare_seconds: float | None = None


TIME_FIELDS = {"server_started", "seconds", "bare_seconds"}

Item = Frame | Edit | Request | Response | Capture | StateFile
# The list of the receipt that each kind of item joins.
LISTS: dict[type[Item], str] = {
    Frame: "frames",
    Edit: "edits",
    Request: "requests",
    Response: "responses",
    Capture: "captures",
    StateFile: "state",
}
