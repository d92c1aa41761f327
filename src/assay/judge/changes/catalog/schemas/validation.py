"""Asks `jsonschema` about a value, with patterns matched in linear time."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend
from pydantic_core import SchemaError, SchemaValidator, core_schema

from assay.judge.changes.catalog.schemas.graph import UNEVALUATED, UNKNOWN, Node, Unknown


def errors_in(node: Node, value: Any) -> list[ValidationError] | None:
    """Returns None if that cannot be told."""
    try:
        return list(_Validator(node).iter_errors(value))
    except (Unknown, RecursionError, OverflowError):
        return None


def takes(node: Node, value: Any) -> bool:
    return errors_in(node, value) == []


def refuses(node: Node, value: Any) -> bool:
    return bool(errors_in(node, value))


def matches(pattern: str, text: str) -> bool:
    if (compiled := _compiled(pattern)) is None:
        raise Unknown
    return compiled.isinstance_python(text)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> SchemaValidator | None:
    """Rust's engine never backtracks, and so has no look-around."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except (SchemaError, UnicodeError):
        return None


def governing(node: Node, name: str) -> list[Node]:
    """Returns the parts of an object's schema that the value of this key must meet."""
    found = [node["properties"][name]] if name in node.get("properties", {}) else []
    found += [each for key, each in node.get("patternProperties", {}).items() if matches(key, name)]
    return found or ([node["additionalProperties"]] if "additionalProperties" in node else [])


def _pattern(_: Any, pattern: str, value: Any, node: Node) -> Iterator[ValidationError]:
    if isinstance(value, str) and not matches(pattern, value):
        yield ValidationError("does not match")


def _unnamed(validator: Any, _: Any, value: Any, node: Node) -> Iterator[ValidationError]:
    for name in value if isinstance(value, dict) else []:
        for part in governing(node, name):
            if part is not node.get("properties", {}).get(name):
                yield from validator.descend(value[name], part, path=name)


def _required(_: Any, names: list[str], value: Any, node: Node) -> Iterator[ValidationError]:
    """As jsonschema's own, but each error has the missing name in its path."""
    for name in names if isinstance(value, dict) else []:
        if name not in value:
            yield ValidationError("is missing", path=[name])


def _unknown(*_: Any) -> Iterator[ValidationError]:
    raise Unknown


_Validator: Any = extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {
        "pattern": _pattern,
        "required": _required,
        **dict.fromkeys(("patternProperties", "additionalProperties"), _unnamed),
        **dict.fromkeys((UNKNOWN, *UNEVALUATED), _unknown),
    },
)
