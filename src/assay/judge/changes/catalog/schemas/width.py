"""Shows that one schema takes all that another does. Where it cannot, it names a gap.

A gap is no claim that the second is narrower: only a witness shows that.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor, inf
from typing import NamedTuple

from assay.judge.changes.catalog.schemas.graph import (
    LOWER,
    UNEVALUATED,
    UNKNOWN,
    UPPER,
    Node,
    Unknown,
    is_same,
)
from assay.judge.changes.catalog.schemas.options import Option, admits, at_index, options_of
from assay.judge.changes.catalog.schemas.places import ITEM, OTHER, Path
from assay.judge.changes.catalog.schemas.validation import governing, refuses, takes

MOST_STEPS = 50_000
APART_DEPTH = 3
OF_NUMBERS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf", "format")
OF_KIND = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "integer": OF_NUMBERS,
    "number": OF_NUMBERS,
    "array": ("minItems", "maxItems", "uniqueItems", "contains"),
    "object": ("minProperties", "maxProperties"),
}


class Gap(NamedTuple):
    path: Path
    keyword: str


def gaps_between(narrow: Node, wide: Node) -> list[Gap]:
    """Returns none if `wide` is shown to take all that `narrow` does."""
    return list(dict.fromkeys(_Proof().within([narrow], wide, ())))


class _Proof:
    def __init__(self) -> None:
        self._steps = 0
        self._assumed: set[tuple[int, ...]] = set()

    def within(self, nodes: Sequence[Node], wide: Node, path: Path) -> list[Gap]:
        key = (id(wide), *sorted(set(map(id, nodes))))
        # Values are finite, so a schema that holds itself may be assumed of its own parts.
        if not wide or key in self._assumed or any(is_same(node, wide) for node in nodes):
            return []
        self._assumed.add(key)
        gaps = [gap for option in options_of(nodes) for gap in self._gaps(option, wide, path)]
        self._assumed.remove(key)
        return gaps

    def _meets(self, option: Option, wide: Node) -> bool:
        return not list(self._gaps(option, wide, ()))

    def _gaps(self, option: Option, wide: Node, path: Path) -> Iterator[Gap]:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise Unknown
        if option.values is not None and all(takes(wide, value) for value in option.values):
            return
        if not admits(wide, option.kind):
            yield Gap(path, "type")
            return
        for key in ("enum", "const", "not", "if", UNKNOWN, *UNEVALUATED):
            if key in wide and not self._keeps(option, wide, key):
                yield Gap(path, key)
        for key in OF_KIND.get(option.kind, ()):
            if key in wide and not _keeps_limit(option, wide, key):
                yield Gap(path, key)
        for part in wide.get("allOf", []):
            yield from self._gaps(option, part, path)
        for key in ("anyOf", "oneOf"):
            if key in wide and not _has(option, wide, key):
                yield from self._among(option, wide[key], key, path)
        if option.kind == "object":
            yield from self._of_object(option, wide, path)
        elif option.kind == "array":
            first = max(len(node.get("prefixItems", [])) for node in (wide, *option.nodes))
            for index in range(int(min(first + 1, *option.all("maxItems"), inf))):
                for part in at_index(wide, index):
                    yield from self.within(option.at_index(index), part, (*path, ITEM))

    def _keeps(self, option: Option, wide: Node, key: str) -> bool:
        if key == "not":
            return _has(option, wide, key) or _is_apart(option, wide[key])
        if key == "if":
            then, otherwise = (self._meets(option, wide.get(k, Node())) for k in ("then", "else"))
            return (
                _has(option, wide, "if", "then", "else")
                or (then and (otherwise or self._meets(option, wide[key])))
                or (otherwise and _is_apart(option, wide[key]))
            )
        # What is unevaluated depends on all that stands beside it.
        return _has(
            option, wide, *(wide if key in UNEVALUATED else [key]), alone=key in UNEVALUATED
        )

    def _among(self, option: Option, parts: list[Node], key: str, path: Path) -> list[Gap]:
        near = [part for part in parts if not _is_apart(option, part)]
        if len(near) == 1:
            return list(self._gaps(option, near[0], path))
        if key == "anyOf" and any(self._meets(option, part) for part in near):
            return []
        if option.values and all(takes(Node(**{key: parts}), each) for each in option.values):
            return []
        return [Gap(path, key)]

    def _of_object(self, option: Option, wide: Node, path: Path) -> Iterator[Gap]:
        for name in wide.get("required", []):
            if name not in option.required:
                yield Gap((*path, name), "required")
        named = dict.fromkeys((*option.names, *wide.get("properties", {})))
        for name in filter(option.may_have, named):
            for part in governing(wide, name):
                yield from self.within(option.at_key(name), part, (*path, name))
        if option.takes_others:
            yield from self._of_other_keys(option, wide, (*path, OTHER))
        for name, needs in wide.get("dependentRequired", {}).items():
            had = [need for each in option.all("dependentRequired") for need in each.get(name, [])]
            if option.may_have(name) and not set(needs) <= {name, *had, *option.required}:
                yield Gap(path, "dependentRequired")
        for name, part in wide.get("dependentSchemas", {}).items():
            is_kept = _has(option, wide, "dependentSchemas") or not option.may_have(name)
            if not (is_kept or self._meets(option, part)):
                yield Gap(path, "dependentSchemas")
        if "propertyNames" in wide and not self._keeps_names(option, wide):
            yield Gap(path, "propertyNames")

    def _keeps_names(self, option: Option, wide: Node) -> bool:
        keys, others = wide["propertyNames"], [_TEXT, *option.all("propertyNames")]
        return not self.within(others, keys, ()) or (
            not option.takes_others and all(takes(keys, name) for name in option.names)
        )

    def _of_other_keys(self, option: Option, wide: Node, path: Path) -> Iterator[Gap]:
        patterns = wide.get("patternProperties", {})
        plain = [node for node in option.nodes if "patternProperties" not in node]
        always = [node["additionalProperties"] for node in plain if "additionalProperties" in node]
        for pattern, part in patterns.items():
            same = [each[pattern] for each in option.all("patternProperties") if pattern in each]
            yield from self.within([*always, *same], part, path)
        if "additionalProperties" in wide:
            rest = [
                node["additionalProperties"]
                for node in option.nodes
                if "additionalProperties" in node
                and node.get("patternProperties", {}).keys() <= patterns.keys()
            ]
            yield from self.within(rest, wide["additionalProperties"], path)


_TEXT = Node(type=["string"])


def _has(option: Option, wide: Node, *keys: str, alone: bool = False) -> bool:
    """Tells whether one of its nodes has these keywords just as `wide` has."""
    return any(
        all(
            (key in node) == (key in wide) and is_same(node.get(key), wide.get(key)) for key in keys
        )
        for node in option.nodes
        if not alone or len(node) == len(keys)
    )


def _keeps_limit(option: Option, wide: Node, key: str) -> bool:
    limit = wide[key]
    if key in OF_NUMBERS[:4]:
        sign, keys = (1, OF_NUMBERS[:2]) if key in LOWER else (-1, OF_NUMBERS[2:4])
        asked = _edge(sign * limit, key, option.kind)
        return any(
            _edge(sign * had, k, option.kind) >= asked for k in keys for had in option.all(k)
        )
    if key in LOWER:
        floors = [len(option.required) if key == "minProperties" else 0, *option.all(key)]
        return bool(max(floors) >= limit)
    if key in UPPER:
        return any(had <= limit for had in option.all(key))
    if key == "multipleOf":
        steps = [*option.all(key), *([1] if option.kind == "integer" else [])]
        return any(Fraction(str(step)) % Fraction(str(limit)) == 0 for step in steps)
    if key == "contains":
        return _has(option, wide, key, "minContains", "maxContains")
    return limit is False or limit in option.all(key)


def _edge(bound: float, key: str, kind: str) -> tuple[float, bool]:
    """Orders lower bounds by how much they leave out."""
    is_strict = key.startswith("exclusive")
    if kind == "integer":
        return floor(bound) + 1 if is_strict else ceil(bound), False
    return bound, is_strict


def _is_apart(option: Option, other: Node, depth: int = APART_DEPTH) -> bool:
    """Tells whether no value is shown to meet both."""
    if option.values is not None:
        return all(refuses(other, value) for value in option.values)
    rivals = [each for each in options_of([other]) if each.kind == option.kind]
    return all(_differ(option, rival, depth) for rival in rivals)


def _differ(option: Option, rival: Option, depth: int) -> bool:
    if rival.values is not None:
        return all(refuses(Node(allOf=list(option.nodes)), value) for value in rival.values)
    if option.kind != "object" or not depth:
        return False
    return not all(map(option.may_have, rival.required)) or any(
        all(
            _is_apart(inner, Node(allOf=rival.at_key(name)), depth - 1)
            for inner in options_of(option.at_key(name))
        )
        for name in dict.fromkeys((*option.required, *rival.required))
    )
