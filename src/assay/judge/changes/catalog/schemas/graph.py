"""A schema as a graph in one dialect, with its references followed and its remarks set apart."""

from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator

from assay.base.schema import Json
from assay.judge.findings import mark_of
from assay.replies.arguments import mapping
from assay.replies.difference import is_number
from assay.replies.reply import compact

ONE = ("items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else")
UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
MAPS = ("properties", "patternProperties", "dependentSchemas")
LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
NUMBERS = (*LOWER, *UPPER, "multipleOf", "minContains", "maxContains")
TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
LAYOUT = ("$schema", "$id", "$defs", "definitions", "$anchor", "$dynamicAnchor")
UNKNOWN = "$unknown"  # what could not be read, which is the same only as itself
LARGEST_SAFE_INTEGER = 2**53 - 1  # Zod states it as the bound of every integer
KEYWORDS = {*Draft202012Validator.VALIDATORS, *NUMBERS, "then", "else", "$recursiveRef"}


class Unknown(Exception):
    """The schema is too large, or has a part that cannot be evaluated."""


class Node(dict[str, Any]):
    """The keywords that constrain a value. Those that only describe it are its `remarks`."""

    def __init__(self, **keywords: Any) -> None:
        super().__init__(keywords)
        self.remarks: Json = {}
        self.source: Json = {}
        self.is_root = False

    def __repr__(self) -> str:
        return "a schema"  # jsonschema quotes schemas, and a graph spelt out can be vast


def linked(schema: Any, is_open: bool = False) -> Node:
    """Nothing is fetched. With `is_open`, `additionalProperties: false` is left out."""
    nodes: dict[int, Node] = {}
    text = compact(schema)
    has_names = 'nchor":' in text or text.count('"$id":') > ("$id" in mapping(schema))

    def link(raw: Any) -> Node:
        if not isinstance(raw, dict):
            return Node(enum=[]) if raw is False else Node()
        if id(raw) in nodes:
            return nodes[id(raw)]
        node = nodes[id(raw)] = Node()
        node.source = raw
        for key, value in _modern(raw).items():
            if key in LAYOUT or (is_open and (key, value) == ("additionalProperties", False)):
                continue
            if key not in KEYWORDS:
                node.remarks[key] = value
            elif key == "$ref" and _is_schema(target := _target(schema, value)):
                node.setdefault("allOf", []).append(link(target))
            elif not _is_well_formed(key, value):
                # A reference by name may lead anywhere in this schema.
                context = mark_of(text) if has_names else ""
                node.setdefault(UNKNOWN, []).append(compact([key, value, context]))
            elif key in (*ONE, *UNEVALUATED):
                node[key] = link(value)
            elif key in LISTS:
                node.setdefault(key, []).extend([link(each) for each in value])
            elif key in MAPS:
                node[key] = {name: link(each) for name, each in value.items()}
            else:
                node[key] = value
        return node

    root = link(schema)
    for node in beside([root]):
        node.is_root = True
    return root


def _modern(raw: Json) -> Json:
    """Spells what drafts 4 to 7 say as 2020-12 does."""
    own = dict(raw)
    if isinstance(own.get("items"), list):
        own["prefixItems"], own["items"] = own["items"], own.pop("additionalItems", True)
    for name, needs in mapping(own.pop("dependencies", None)).items():
        key = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
        own[key] = mapping(own.get(key)) | {name: needs}
    for bound, strict in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(own.get(strict), bool) and own.pop(strict) and bound in own:
            own[strict] = own.pop(bound)
    for bound, limit in (("minimum", -LARGEST_SAFE_INTEGER), ("maximum", LARGEST_SAFE_INTEGER)):
        if own.get(bound) == limit:
            del own[bound]
    if isinstance(own.get("type"), str):
        own["type"] = [own["type"]]
    if own.get("not") == {}:  # as Zod spells a value that is left out
        own["enum"] = []
    if "const" in own and "enum" not in own:
        own["enum"] = [own.pop("const")]
    return own


def _target(root: Any, reference: Any) -> Any:
    if not isinstance(reference, str) or reference.partition("/")[0] != "#":
        return None
    for step in unquote(reference).split("/")[1:]:
        if isinstance(root, list):
            root = {str(index): each for index, each in enumerate(root)}
        root = mapping(root).get(step.replace("~1", "/").replace("~0", "~"))
    return root


def _is_schema(value: Any) -> bool:
    return isinstance(value, dict | bool)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _is_well_formed(key: str, value: Any) -> bool:
    if key in (*ONE, *UNEVALUATED):
        return _is_schema(value)
    if key in LISTS:
        return isinstance(value, list) and all(map(_is_schema, value))
    if key in (*MAPS, "dependentRequired"):
        is_part = _is_schema if key in MAPS else _are_names
        return isinstance(value, dict) and all(map(is_part, value.values()))
    if key in NUMBERS:
        return is_number(value) and abs(value) < float("inf") and (key != "multipleOf" or value > 0)
    if key in ("type", "required"):
        return _are_names(value) and (key == "required" or set(value) <= set(TYPES))
    kinds = {"enum": list, "pattern": str, "format": str, "uniqueItems": bool, "const": object}
    return isinstance(value, kinds.get(key, ()))


def beside(nodes: Iterable[Node]) -> list[Node]:
    """Returns these and all the others that speak of the same value, in any alternative."""
    found = list({id(node): node for node in nodes}.values())
    seen = set(map(id, found))
    for node in found:
        inner = [each for key in ("allOf", "anyOf", "oneOf") for each in node.get(key, [])]
        inner += [node[key] for key in ("then", "else") if key in node]
        for each in (*inner, *node.get("dependentSchemas", {}).values()):
            if id(each) not in seen:
                seen.add(id(each))
                found.append(each)
    return found


def is_same(first: Any, second: Any) -> bool:
    """Tells whether two parts of graphs have the same keywords throughout."""
    waiting = [(first, second)]
    seen = set()
    while waiting:
        one, other = map(_unwrapped, waiting.pop())
        if one is other or (id(one), id(other)) in seen:
            continue
        if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
            seen.add((id(one), id(other)))
            is_node = isinstance(one, Node)
            for key in one:
                if not (is_node and key in ("enum", "required", "type")):
                    waiting.append((one[key], other[key]))
                elif set(map(compact, one[key])) != set(map(compact, other[key])):
                    return False
        elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
            waiting += zip(one, other, strict=True)
        elif (
            isinstance(one, dict | list)
            or isinstance(one, bool) != isinstance(other, bool)
            or one != other
        ):
            return False
    return True


def _unwrapped(part: Any) -> Any:
    seen = set()
    while isinstance(part, Node) and list(part) == ["allOf"] and len(part["allOf"]) == 1:
        if id(part) in seen:
            break
        seen.add(id(part))
        part = part["allOf"][0]
    return part


def digest(nodes: list[Node]) -> str:
    """Returns a mark of all that these constrain."""
    numbers: dict[int, int] = {}

    def spelt(part: Any) -> Iterator[Any]:
        if isinstance(part, Node) and id(part) in numbers:
            yield numbers[id(part)]
        elif isinstance(part, dict):
            numbers[id(part)] = len(numbers)
            for key, value in sorted(part.items()):
                is_set = isinstance(part, Node) and key in ("enum", "required", "type")
                yield key, sorted(map(compact, value)) if is_set else list(spelt(value))
        elif isinstance(part, list):
            yield [list(spelt(each)) for each in part]
        else:
            yield part

    return mark_of(repr(list(spelt(nodes))))
