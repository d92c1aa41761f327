"""Summaries and pages of retained Evidence, whichever tool made it."""

import re
from itertools import islice
from typing import Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from assay_server.errors import ToolError
from assay_server.evidence import Evidence, Json, Store
from assay_server.tool import Arguments, Tool

LINE = re.compile(r".*\n|.+")


class Summary(Evidence[Json]):
    delivery: Literal["summary"]
    collections: dict[str, int]


class Page(TypedDict):
    evidence_id: str
    delivery: Literal["page"]
    collection: str
    offset: int
    total: int
    next_offset: int | None
    items: list[Any]


class View(Arguments):
    evidence_id: str = Field(description="From an earlier reply or error in this session.")
    view: Literal["summary", "page"] = "summary"
    collection: str | None = Field(
        default=None, description="For a page: a name from the summary's collections."
    )
    offset: int = Field(default=0, ge=0, description="Zero-based position of the first item.")
    limit: int = Field(default=100, ge=1, le=10_000, description="The most items to return.")


def summary(evidence: Evidence[Any]) -> Summary:
    collections = _collections(evidence["result"])
    return Summary(
        evidence_id=evidence["evidence_id"],
        operation=evidence["operation"],
        subject=evidence["subject"],
        parameters=evidence["parameters"],
        provider=evidence["provider"],
        result={key: value for key, value in evidence["result"].items() if key not in collections},
        limitations=evidence["limitations"],
        delivery="summary",
        collections=collections,
    )


def page(evidence: Evidence[Any], collection: str | None, offset: int, limit: int) -> Page:
    collections = _collections(evidence["result"])
    if collection is None or collection not in collections:
        raise ToolError(
            "unknown_collection",
            f"A page needs one of this Evidence's collections: {', '.join(collections) or 'none'}.",
            evidence["evidence_id"],
        )
    value, total = evidence["result"][collection], collections[collection]
    items = (line[0] for line in LINE.finditer(value)) if isinstance(value, str) else value
    end = min(offset + limit, total)
    return Page(
        evidence_id=evidence["evidence_id"],
        delivery="page",
        collection=collection,
        offset=offset,
        total=total,
        next_offset=end if end < total else None,
        items=list(islice(items, min(offset, end), end)),
    )


def _collections(result: Json) -> dict[str, int]:
    """The length of each field that can be paged: a list, or text with line breaks."""
    lengths = {}
    for name, value in result.items():
        if isinstance(value, list):
            lengths[name] = len(value)
        elif isinstance(value, str) and "\n" in value:
            lengths[name] = value.count("\n") + (not value.endswith("\n"))
    return lengths


def _view(arguments: View, store: Store) -> Summary | Page:
    evidence = store.get(arguments.evidence_id)
    if arguments.view == "page":
        return page(evidence, arguments.collection, arguments.offset, arguments.limit)
    if arguments.collection is not None:
        raise ToolError("invalid_arguments", 'To read a collection, set view to "page".')
    return summary(evidence)


TOOLS = [
    Tool(
        name="inspect_analysis_view",
        description=(
            "Read retained Evidence without running the analysis again. A summary gives the "
            "result's scalar fields and the length of each collection. A page gives part of one "
            "collection: items of a list, or lines of a text."
        ),
        arguments=View,
        reply=Summary | Page,
        run=_view,
    )
]
