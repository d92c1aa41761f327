"""The data from which a page draws an icicle chart, of one side or of two to compare."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from itertools import count

from assay.base.escape import plain
from assay.base.schema import Json
from assay.base.secrets import masked
from assay.cost.fields import Node

MAX_DEPTH = 24
MAX_CHARACTERS = 200
ITSELF = "(itself)"  # the key and brackets of a field that holds others, and any plain value of it

Nodes = Sequence[Mapping[str, Node]]  # for each side, by name


@dataclass
class Part:
    """A tool or a field, with its tokens and its use on each side. Its children add up to it."""

    name: str
    path: str
    tokens: list[int]
    used: list[bool]
    children: list["Part"] = field(default_factory=list)
    seen_in: str = ""
    """Where use was looked for, as in "3 transcripts". Empty if that is as for its parent."""

    @property
    def change(self) -> int:
        return self.tokens[-1] - self.tokens[0]

    def leaves(self) -> Iterator["Part"]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()


def parts_of(tools: Nodes) -> Part:
    """Merges the sides' trees of fields, which are given by tool."""
    return _sum("All tools", "All tools", _children(tools, tool=None, depth=1))


def chart_of(root: Part, sides: Sequence[str], most_parts: int) -> Json:
    """Keeps the largest parts."""
    kept: set[int] = set()
    order = count()
    waiting = [(0, next(order), root)]
    while waiting and len(kept) < most_parts:
        *_, part = heappop(waiting)
        kept.add(id(part))
        for child in part.children:
            heappush(waiting, (-max(child.tokens), next(order), child))
    return {"sides": list(map(_label, sides)), "root": _packed(root, kept)}


def _children(sides: Nodes, tool: str | None, depth: int) -> list[Part]:
    parts = []
    for name in dict.fromkeys(name for side in sides for name in side):
        nodes = [side.get(name) for side in sides]
        path = name if tool is None else f"{tool}: {next(filter(None, nodes)).path}"
        part = Part(
            name,
            path,
            tokens=[node.tokens if node else 0 for node in nodes],
            used=[bool(node and node.used) for node in nodes],
        )
        if depth < MAX_DEPTH:
            below = [_by_name(node.children if node else []) for node in nodes]
            part.children = _children(below, name if tool is None else tool, depth + 1)
            _add_own(part)
        if any(part.tokens):
            parts.append(part)
    return sorted(parts, key=lambda part: -max(part.tokens))


def _by_name(nodes: Sequence[Node]) -> dict[str, Node]:
    """A key may itself end in brackets, and so be named like the list beside it."""
    named: dict[str, Node] = {}
    for node in nodes:
        name = node.name
        while name in named:
            name += "'"
        named[name] = node
    return named


def _add_own(part: Part) -> None:
    if not part.children:
        return
    below = _sum("", "", part.children)
    tokens = [whole - inner for whole, inner in zip(part.tokens, below.tokens, strict=True)]
    used = [whole and not inner for whole, inner in zip(part.used, below.used, strict=True)]
    if any(tokens):
        part.children.append(Part(ITSELF, f"{part.path} {ITSELF}", tokens, used))
        part.children.sort(key=lambda child: -max(child.tokens))


def _sum(name: str, path: str, parts: list[Part]) -> Part:
    tokens = [sum(side) for side in zip(*(part.tokens for part in parts), strict=True)]
    used = [any(side) for side in zip(*(part.used for part in parts), strict=True)]
    return Part(name, path, tokens, used, parts)


def _packed(part: Part, kept: set[int]) -> list[object]:
    children = [_packed(child, kept) for child in part.children if id(child) in kept]
    rest = [child for child in part.children if id(child) not in kept]
    if rest:
        name = f"({len(rest):,} not listed)"
        total = _sum(name, f"{part.path} {name}", rest)
        children.append(_packed(replace(total, children=[]), kept))
    return [_label(part.name), _label(part.path), part.tokens, part.used, part.seen_in, children]


def _label(text: str) -> str:
    text = masked(text)
    return plain(text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}...")
