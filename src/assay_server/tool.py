"""A tool's declaration. Its schemas come from the types that its code is checked against."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import mcp_types
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from assay_server.errors import Failure, ToolError
from assay_server.evidence import Json, Store


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[ArgumentsT]):
    name: str
    description: str
    arguments: type[ArgumentsT]
    reply: Any  # A TypedDict, or a union of them.
    run: Callable[[ArgumentsT, Store], Json]
    read_only: bool = True

    def describe(self) -> mcp_types.Tool:
        return mcp_types.Tool(
            name=self.name,
            description=self.description,
            input_schema=_schema(self.arguments),
            # Some clients check an error's structured content against this schema too.
            output_schema=_schema(self.reply | Failure),
            annotations=mcp_types.ToolAnnotations(
                read_only_hint=self.read_only, destructive_hint=False, open_world_hint=False
            ),
        )

    def call(self, arguments: Json, store: Store) -> Json:
        try:
            checked = self.arguments.model_validate(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
            raise ToolError("invalid_arguments", " ".join(problems)) from None
        return self.run(checked, store)


class _Untitled(GenerateJsonSchema):
    """A generated title repeats its field's name, and the catalog would pay for it."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _schema(shape: Any) -> dict[str, Any]:
    # MCP wants "object" at the root, which a union does not state by itself.
    return {"type": "object"} | TypeAdapter(shape).json_schema(schema_generator=_Untitled)
