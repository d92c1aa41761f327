"""Reads the arguments of `assay call`, as one JSON object or as `name=value` words."""

from collections.abc import Collection, Sequence
from typing import Any

from pydantic_core import from_json

from assay.base.errors import AssayError, suggest
from assay.base.schema import Json
from assay.replies.arguments import Argument, arguments_of
from assay.replies.reply import Call

JSON_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
FORMS = "Give name=value words, or one JSON object in single quotes."


class TypedCall:
    """A call as it was typed. Its form is checked at once, before any server starts."""

    def __init__(self, tool: str, words: Sequence[str]) -> None:
        self._tool = tool
        self._object: Json = {}
        self._texts: dict[str, list[str]] = {}
        if words and words[0].lstrip().startswith("{"):
            try:
                self._object = from_json(" ".join(words), allow_inf_nan=False)
            except ValueError as error:
                raise AssayError(f"The arguments are not JSON: {error}. {FORMS}") from None
            return
        for word in words:
            name, equals, text = word.partition("=")
            if not (name and equals):
                raise AssayError(f"'{word}' is no argument. {FORMS}")
            self._texts.setdefault(name, []).append(text)

    def against(self, catalog: list[Json]) -> Call:
        """Checks the names against a server's tools, and gives each value its type."""
        tools = {str(tool.get("name")): tool for tool in catalog}
        if self._tool not in tools:
            raise AssayError(f"The server has no tool '{self._tool}'. {choices(self._tool, tools)}")
        tool = tools[self._tool]
        arguments = arguments_of(tool)
        names = [name for name, argument in arguments.items() if not argument.parent]
        for name in (*self._object, *self._texts):
            if name not in names and not _takes_any_name(tool):
                raise AssayError(f"{self._tool} has no argument '{name}'. {choices(name, names)}")
        typed = {name: _value(name, texts, arguments) for name, texts in self._texts.items()}
        return Call(self._tool, self._object | typed)


def choices(word: str, known: Collection[str]) -> str:
    """Names them all, after the likely one if there is any."""
    return " ".join(dict.fromkeys([suggest(word, known), suggest("", known)]))


def _takes_any_name(tool: Json) -> bool:
    """A schema that lists its properties and says no more is taken to list them all."""
    schema = tool.get("inputSchema")
    for option in Argument(schema, schema or {}, required=True).options:
        if option.get("additionalProperties", False) is not False or "patternProperties" in option:
            return True
        if option.keys().isdisjoint(("properties", "additionalProperties")):
            return True
    return False


def _value(name: str, texts: list[str], arguments: dict[str, Argument]) -> Any:
    """A list is typed as JSON, or by giving its name once for each item."""
    types = _types(arguments.get(name))
    if "array" in types and (len(texts) > 1 or not _is_whole(texts[0], types)):
        return [_typed(name, text, _types(arguments.get(f"{name}[]"))) for text in texts]
    if len(texts) > 1:
        raise AssayError(f"'{name}' is given {len(texts)} times, but takes no list. Give it once.")
    return _typed(name, texts[0], types)


def _is_whole(text: str, types: set[str]) -> bool:
    """Tells whether a text is the whole of a value that may be a list, and not an item of it."""
    try:
        _typed("", text, types)
    except AssayError:
        return text.startswith(('["', "[{", "['"))  # a list with a slip in it is no item
    return True


def _types(argument: Argument | None) -> set[str]:
    """Returns none if the schema does not say."""
    if argument is None:
        return set()
    return argument.types or {JSON_TYPES[type(choice)] for choice in argument.choices or []}


def _typed(name: str, text: str, types: set[str]) -> Any:
    """Where a string will do, the text stays as it is, so that `id=007` or `q=null` is kept."""
    if "string" in types:
        return text
    if "boolean" in types and text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        value = from_json(text, allow_inf_nan=False)
    except ValueError:
        value = text
    if types and JSON_TYPES[type(value)] not in types:
        wanted = " or ".join(sorted(types))
        raise AssayError(f"'{name}' takes a JSON {wanted}, which '{text}' is not.")
    return value
