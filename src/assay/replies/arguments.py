"""The arguments that a tool's input schema describes."""

from itertools import islice
from typing import Any

from assay.base.schema import Json

MAX_DEPTH = 4  # of arguments within arguments, and of references, which may form a loop
MAX_ARGUMENTS = 1000  # of one tool


class Argument:
    """What a schema accepts, as one of several alternatives."""

    def __init__(self, schema: Any, root: Json, required: bool, parent: str = "") -> None:
        self.schema = schema
        self.required = required
        self.parent = parent  # a path does not tell, since `page.size` can be one name
        self.options = _options(schema, root, MAX_DEPTH)

    @property
    def types(self) -> set[str] | None:
        """Returns None if it takes any type."""
        found: set[str] = set()
        for option in self.options:
            kind = option.get("type")
            if kind is None:
                return None
            found.update(map(str, kind) if isinstance(kind, list) else [str(kind)])
        return found | {"integer"} if "number" in found else found

    @property
    def choices(self) -> list[Any] | None:
        """Returns None if it is not limited to a list of values."""
        found: list[Any] = []
        for option in self.options:
            if "const" in option:
                found.append(option["const"])
            elif isinstance(option.get("enum"), list):
                found += option["enum"]
            elif option.get("type") != "null":
                return None
        return [value for value in found if value is not None]

    def setting(self, key: str) -> Any:
        return next((option[key] for option in self.options if key in option), None)


def arguments_of(tool: Json) -> dict[str, Argument]:
    """Returns a tool's arguments by path, as in `filter.state` or `tags[]`."""
    root = mapping(tool.get("inputSchema"))
    found: dict[str, Argument] = {}
    waiting = [("", Argument(root, root, required=True), 0)]
    for path, parent, depth in waiting:
        for option in parent.options if depth < MAX_DEPTH else []:
            listed = option.get("required")
            required = list(map(str, listed)) if isinstance(listed, list) else []
            properties = mapping(option.get("properties"))
            inner = {
                f"{path}.{name}".removeprefix("."): (properties.get(name, {}), name in required)
                for name in (*properties, *required)
            }
            if isinstance(option.get("items"), dict):
                inner[f"{path}[]"] = (option["items"], False)
            for name, (schema, is_required) in inner.items():
                if name not in found and len(found) < MAX_ARGUMENTS:
                    found[name] = Argument(schema, root, is_required, path)
                    waiting.append((name, found[name], depth + 1))
    return found


def _options(schema: Any, root: Json, depth: int) -> list[Json]:
    """Follows references and `anyOf` to the plain schemas, any one of which a value must meet."""
    own = dict(mapping(schema))
    inner = own.pop("anyOf", None) or own.pop("oneOf", None)
    if isinstance(own.get("allOf"), list) and len(own["allOf"]) == 1:
        inner = own.pop("allOf")
    if isinstance(own.get("$ref"), str):
        target = root
        for key in own.pop("$ref").split("/")[1:]:
            target = mapping(target.get(key))
        inner = [target]
    if not isinstance(inner, list) or not depth:
        return [own]
    options = (option | own for each in inner for option in _options(each, root, depth - 1))
    return list(islice(options, MAX_ARGUMENTS))


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
