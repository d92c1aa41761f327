"""What a server's catalog costs, tool by tool."""

from typing import Literal

from assay.base.schema import Json, Schema
from assay.cost import tokens
from assay.replies.reply import compact

GIVEN_KEYS = ("name", "description", "inputSchema")  # what a model is given of a tool


class ToolCost(Schema):
    name: str
    tokens: int = 0
    """What a model is given: the name, description and input schema, with their punctuation."""
    description: int = 0
    input_schema: int = 0
    not_given: int = 0
    """The rest of the tool: its output schema, annotations, icons and so on."""
    output_schema: int = 0
    change: Literal["added", "removed", "changed"] | None = None


COUNTS = ("tokens", "description", "input_schema", "not_given", "output_schema")
TOTALS = ("catalog_tokens", "instructions", "not_given")


class CatalogCost(Schema):
    catalog_tokens: int
    """What a model is given: the tools and the instructions."""
    instructions: int
    not_given: int
    tools: list[ToolCost]
    """The largest comes first."""


def catalog_tokens(tools: list[Json], instructions: str) -> int:
    return _count([_given(tool) for tool in tools]) + _count(instructions)


def each_once(listings: list[list[Json]]) -> list[Json]:
    """Returns every tool that was ever listed. One that changed is taken at its largest."""
    tools: dict[str, Json] = {}
    for listing in listings:
        for tool in listing:
            name = str(tool.get("name"))
            known = tools.setdefault(name, tool)
            if known != tool and _count(_given(tool)) > _count(_given(known)):
                tools[name] = tool
    return list(tools.values())


def cost(tools: list[Json], instructions: str) -> CatalogCost:
    rows = sorted(map(_tool_cost, tools), key=lambda row: -row.tokens)
    return CatalogCost(
        catalog_tokens=catalog_tokens(tools, instructions),
        instructions=_count(instructions),
        not_given=sum(row.not_given for row in rows),
        tools=rows,
    )


def difference(before: CatalogCost, after: CatalogCost) -> CatalogCost:
    """Returns the second less the first, for each tool that differs."""
    old = {row.name: row for row in before.tools}
    new = {row.name: row for row in after.tools}
    rows = []
    for name in old | new:
        if old.get(name) == new.get(name):
            continue
        left = old.get(name, ToolCost(name=name))
        right = new.get(name, ToolCost(name=name))
        counts = {count: getattr(right, count) - getattr(left, count) for count in COUNTS}
        row = ToolCost(name=name, change="changed", **counts)
        if name not in old:
            row.change = "added"
        elif name not in new:
            row.change = "removed"
        rows.append(row)
    rows.sort(key=lambda row: -abs(row.tokens))
    totals = {total: getattr(after, total) - getattr(before, total) for total in TOTALS}
    return CatalogCost(tools=rows, **totals)


def _given(tool: Json) -> Json:
    return {key: value for key, value in tool.items() if key in GIVEN_KEYS}


def _tool_cost(tool: Json) -> ToolCost:
    rest = {key: value for key, value in tool.items() if key not in GIVEN_KEYS}
    return ToolCost(
        name=str(tool.get("name")),
        tokens=_count(_given(tool)),
        not_given=_count(rest or None),
        description=_count(tool.get("description")),
        input_schema=_count(tool.get("inputSchema")),
        output_schema=_count(tool.get("outputSchema")),
    )


def _count(part: object) -> int:
    if part is None:
        return 0
    return tokens.count(part if isinstance(part, str) else compact(part))
