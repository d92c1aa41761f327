"""The part of an input schema that Codex gives its model."""

from collections.abc import Callable
from typing import Any

from assay.base.schema import Json, without
from assay.cost.clients.wording import object_at
from assay.replies.reply import compact

BUDGET_BYTES = 5000
DEEPEST = 3  # the level at which a schema over the budget loses its structure
UNIONS = ("anyOf", "oneOf", "allOf")
DEFINITIONS = ("$defs", "definitions")
NESTING = ("items", "properties", "additionalProperties", "$ref", *UNIONS)
KEPT = (
    *("$ref", "type", "description", "enum", "items", "minItems", "properties", "required"),
    *("additionalProperties", *UNIONS, *DEFINITIONS),
)
TYPE_SHOWN_BY = {
    "object": ("properties", "required", "additionalProperties"),
    "array": ("items", "prefixItems"),
    "string": ("enum", "format"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}

Edit = Callable[[Json, int], Json]  # given a schema and its depth


def reduced(schema: Json) -> Json:
    """Keeps the keywords that Codex knows, and gives up detail until the rest fits its budget."""
    schema = _without_unused_definitions(_edited(schema, _known_keywords))
    for edit in (_without_description, _without_definitions, _without_depth, _without_unions):
        if len(compact(schema).encode(errors="replace")) <= BUDGET_BYTES:
            break
        schema = _edited(schema, edit)
    return schema


def _edited(schema: Any, edit: Edit, depth: int = 0) -> Json:
    """Returns a copy in which the schema and each one within it has been edited."""
    if not isinstance(schema, dict):
        return {"type": "string"}
    edited = dict(edit(schema, depth))
    for key, value in edited.items():
        if key in ("properties", *DEFINITIONS) and isinstance(value, dict):
            edited[key] = {name: _edited(value[name], edit, depth + 1) for name in sorted(value)}
        elif key in UNIONS and isinstance(value, list):
            edited[key] = [_edited(option, edit, depth + 1) for option in value]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            edited[key] = _edited(value, edit, depth + 1)
    return edited


def _known_keywords(schema: Json, depth: int) -> Json:
    schema = dict(schema)
    if "const" in schema:
        schema["enum"] = [schema["const"]]
    if schema.keys().isdisjoint(("type", "$ref", *UNIONS)):
        shown = [name for name, keys in TYPE_SHOWN_BY.items() if schema.keys() & keys]
        if not shown:
            return {}
        schema["type"] = shown[0]
    declared = schema.get("type")
    types = declared if isinstance(declared, list) else [declared]
    if "object" in types:
        schema.setdefault("properties", {})
    if "array" in types:
        schema.setdefault("items", {"type": "string"})
    return {key: schema[key] for key in KEPT if key in schema}


def _without_unused_definitions(schema: Json) -> Json:
    kept = without(schema, *DEFINITIONS)
    for table in DEFINITIONS:
        unused = dict(object_at(schema, table))
        while used := [name for name in unused if f'"#/{table}/{name}"' in compact(kept)]:
            kept.setdefault(table, {}).update({name: unused.pop(name) for name in used})
    return kept


def _without_description(schema: Json, depth: int) -> Json:
    return without(schema, "description")


def _without_definitions(schema: Json, depth: int) -> Json:
    return {} if "$ref" in schema else without(schema, *DEFINITIONS)


def _without_depth(schema: Json, depth: int) -> Json:
    return {} if depth >= DEEPEST and schema.keys() & NESTING else schema


def _without_unions(schema: Json, depth: int) -> Json:
    return {} if schema.keys() & UNIONS else schema
