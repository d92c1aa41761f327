"""A schema as alternatives, each of one type. Together they take at least all that it takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assay.judge.changes.catalog.schemas.graph import TYPES, Node, Unknown, beside
from assay.judge.changes.catalog.schemas.validation import governing, refuses

MOST_OPTIONS = 1000
FEW_VALUES: dict[str, list[Any]] = {"boolean": [[True, False]], "null": [[None]]}


@dataclass(frozen=True, eq=False)
class Option:
    """The values of one type that meet all of these nodes. A `number` here is no integer."""

    kind: str
    nodes: Sequence[Node]

    def all(self, key: str) -> list[Any]:
        return [node[key] for node in self.nodes if key in node]

    @cached_property
    def values(self) -> list[Any] | None:
        """None unless they can be listed."""
        lists = self.all("enum") or FEW_VALUES.get(self.kind)
        if not lists:
            return None
        whole = Node(allOf=list(self.nodes))
        return [each for each in lists[0] if _kind(each) == self.kind and not refuses(whole, each)]

    @cached_property
    def required(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.all("required") for name in names))

    @cached_property
    def names(self) -> list[str]:
        """The keys that it speaks of."""
        nodes = [*self.nodes]
        for node in self.nodes:
            conditional = [node[key] for key in ("if", "then", "else") if key in node]
            nodes += beside([*conditional, *node.get("dependentSchemas", {}).values()])
        names = [name for node in nodes for name in names_in(node)]
        for needs in self.all("dependentRequired"):
            names += [name for key, others in needs.items() for name in (key, *others)]
        return list(dict.fromkeys(names))

    @cached_property
    def lists_its_keys(self) -> bool:
        """A caller has no cause to send another key, unless the schema invites it."""
        return any(node.is_root or node.get("properties") for node in self.nodes)

    @cached_property
    def takes_others(self) -> bool:
        if self.all("patternProperties"):
            return True
        others = self.all("additionalProperties")
        return not any(map(is_never, others)) if others else not self.lists_its_keys

    def may_have(self, name: str) -> bool:
        if name in self.names:
            return True
        return self.takes_others and (not self.lists_its_keys or any(self.at_key(name)))

    def at_key(self, name: str) -> list[Node]:
        return [part for node in self.nodes for part in governing(node, name)]

    def at_index(self, index: int) -> list[Node]:
        return [part for node in self.nodes for part in at_index(node, index)]


def names_in(node: Node) -> list[str]:
    return [*node.get("properties", {}), *node.get("required", [])]


def at_index(node: Node, index: int) -> list[Node]:
    first: list[Node] = node.get("prefixItems", [])
    return first[index : index + 1] or ([node["items"]] if "items" in node else [])


def is_never(node: Node) -> bool:
    return node.get("enum") == []


def admits(node: Node, kind: str) -> bool:
    kinds = node.get("type", TYPES)
    return kind in kinds or (kind == "integer" and "number" in kinds)


def options_of(nodes: Sequence[Node]) -> list[Option]:
    """Takes nodes that a value must all meet."""
    found = (
        Option(kind, chosen)
        for chosen in _choices(nodes)
        for kind in TYPES
        if all(admits(node, kind) for node in chosen)
    )
    return [option for option in found if option.values != []]


def _choices(nodes: Sequence[Node]) -> Iterator[list[Node]]:
    """Yields the nodes that apply, for each way to choose among alternatives."""
    ways: list[tuple[list[Node], list[list[Node]]]] = [([], [[node] for node in nodes])]
    forks = 0
    while ways:
        chosen, waiting = ways.pop()
        if not waiting:
            yield chosen
            continue
        alternatives, *rest = waiting
        forks += max(len(alternatives) - 1, 0)
        if forks > MOST_OPTIONS:
            raise Unknown
        for node in reversed(alternatives):
            if any(node is each for each in chosen):
                ways.append((chosen, rest))
            else:
                inner = [[each] for each in node.get("allOf", [])]
                inner += [node[key] for key in ("anyOf", "oneOf") if key in node]
                ways.append(([*chosen, node], [*inner, *rest]))


def _kind(value: Any) -> str:
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    kinds = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object"}
    return kinds.get(type(value), "null")
