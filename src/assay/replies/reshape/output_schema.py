"""Loosens a tool's output schema, since clients refuse a result that breaks it."""

from typing import Any

from assay.base.schema import Json
from assay.replies.reshape.model import Reshape

NAMED_SCHEMAS = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"}
DEMANDS = {
    *("required", "dependentRequired", "dependencies", "minProperties", "minItems", "uniqueItems"),
    *("contains", "minContains", "maxContains", "not", "if", "then", "else", "discriminator"),
}


def with_fitting_schema(tool: Json, reshape: Reshape) -> Json:
    """Returns a tool whose output schema, if it keeps one, accepts the reshaped results."""
    if "outputSchema" not in tool:
        return tool
    if reshape.text_only:
        return {key: value for key, value in tool.items() if key != "outputSchema"}
    if reshape.prunes:
        return tool | {"outputSchema": _relaxed(tool["outputSchema"])}
    return tool


def _relaxed(schema: Any) -> Any:
    """Removes each demand that a value with fewer fields or rows could fail."""
    if not isinstance(schema, dict):
        return [_relaxed(each) for each in schema] if isinstance(schema, list) else schema
    relaxed = {}
    for key, value in schema.items():
        if key in NAMED_SCHEMAS and isinstance(value, dict):
            relaxed[key] = {name: _relaxed(each) for name, each in value.items()}
        elif key not in DEMANDS:
            # With less required, a value may fit more than one option.
            relaxed["anyOf" if key == "oneOf" else key] = _relaxed(value)
    return relaxed
