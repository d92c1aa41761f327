"""A session's open questions. Each has revisions, and its head is the latest."""

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from assay_server.artifacts import read_artifact
from assay_server.errors import ToolError
from assay_server.evidence import Json, Store
from assay_server.tool import Arguments, Tool


class Unknown(TypedDict):
    unknown_id: str
    revision: int
    status: str
    question: str
    probes: list[str]


class Session(TypedDict):
    unknowns: list[Unknown]


class Heads(TypedDict):
    items: list[Unknown]
    total: int
    next_offset: int | None


class ListUnknowns(Arguments):
    offset: int = Field(default=0, ge=0, description="Zero-based position of the first head.")
    limit: int | None = Field(default=None, ge=1, description="The most to return. All if absent.")


def read_heads(path: str) -> list[Json]:
    try:
        records = TypeAdapter(Session).validate_json(read_artifact(path))["unknowns"]
    except ValidationError as error:
        first = error.errors()[0]
        raise ToolError("invalid_session", f"At {first['loc']}: {first['msg']}.") from None
    records.sort(key=lambda record: (record["unknown_id"], record["revision"]))
    return list({record["unknown_id"]: record for record in records}.values())


def list_unknowns(arguments: ListUnknowns, store: Store) -> Json:
    total = len(store.unknowns)
    end = total if arguments.limit is None else arguments.offset + arguments.limit
    items = store.unknowns[arguments.offset : end]
    return {"items": items, "total": total, "next_offset": end if end < total else None}


TOOLS = [
    Tool(
        name="list_unknowns",
        description="List the latest revision of each of the session's unknowns, in id order, "
        "with their total. Without a limit, all are returned.",
        arguments=ListUnknowns,
        reply=Heads,
        run=list_unknowns,
    )
]
