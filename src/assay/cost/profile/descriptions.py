"""The descriptions in a catalog, of tools and of their arguments, by what they cost."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from assay.base.schema import Json
from assay.cost import tokens
from assay.replies.arguments import arguments_of
from assay.replies.reshape.output_schema import NAMED_SCHEMAS

DATA = ("const", "default", "enum", "examples")  # values, in which no key is a keyword


@dataclass(frozen=True)
class Description:
    text: str
    tokens: int
    """Of all its copies together."""
    places: list[str]
    """Each is a tool, as in `search`, or an argument, as in `search(filter.state)`."""


def argument_names(tool: Json) -> list[str]:
    return [name for name, argument in arguments_of(tool).items() if not argument.parent]


def costliest_descriptions(tools: list[Json], most: int) -> list[Description]:
    """Ranks each text by all its copies, since a short one can be repeated in every tool."""
    places: dict[str, list[str]] = defaultdict(list)
    for tool in tools:
        name = str(tool.get("name"))
        if isinstance(tool.get("description"), str):
            places[tool["description"]].append(name)
        for path, text in _described(tool.get("inputSchema"), ""):
            places[text].append(f"{name}({path.removeprefix('.')})")
    places.pop("", None)
    found = [Description(text, tokens.count(text) * len(at), at) for text, at in places.items()]
    return sorted(found, key=lambda description: -description.tokens)[:most]


def _described(schema: Any, path: str) -> Iterator[tuple[str, str]]:
    """Follows no reference: a definition is paid for once, however many arguments use it."""
    if isinstance(schema, list):
        for option in schema:
            yield from _described(option, path)
    elif isinstance(schema, dict):
        for key, value in schema.items():
            if key == "description" and isinstance(value, str):
                yield path, value
            elif key in NAMED_SCHEMAS and isinstance(value, dict):
                for name, inner in value.items():
                    yield from _described(inner, f"{path}.{name}")
            elif key not in DATA:
                yield from _described(value, f"{path}[]" if key == "items" else path)
