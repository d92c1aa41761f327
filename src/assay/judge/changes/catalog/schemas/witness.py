"""Looks for values that one schema takes and another refuses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil
from typing import Any

from jsonschema import ValidationError

from assay.judge.changes.catalog.schemas.graph import LOWER, UPPER, Node, beside
from assay.judge.changes.catalog.schemas.options import Option, options_of
from assay.judge.changes.catalog.schemas.places import ITEM, OTHER, Path, inside, is_under, remarks
from assay.judge.changes.catalog.schemas.validation import errors_in, takes

MOST_TRIED = 2000  # whole values
MOST_MADE = 30_000  # parts of them
DEEPEST = 8
LONGEST = 20_000
CONDITIONS = {"then", "else", "dependentSchemas"}
OTHER_KEY = "other_key"
FORMATS = {
    "date": "2025-01-31",
    "date-time": "2025-01-31T12:00:00Z",
    "time": "12:00:00Z",
    "duration": "P1D",
    "email": "a@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/a",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
}
TEXTS = ("a", "1", "A", "a1", "abc", "123", "ABC", "A-1", "ABC-123", "a-b", "a_b", "a/b", "a b", "")


@dataclass(frozen=True)
class Witness:
    whole: Any
    path: Path
    keyword: str
    """What refuses it."""
    part: Any
    """What it has at the path."""
    is_conditional: bool
    """Whether that is refused only because of the rest."""


def witnesses(taker: Node, refuser: Node, near: Sequence[Path]) -> list[Witness]:
    """Returns the first that is found for each place. `near` says where to look."""
    found: dict[tuple[Path, bool], Witness] = {}
    for value in islice(_Samples(near).of([taker], [refuser], ()), MOST_TRIED):
        for error, is_conditional in _causes(errors_in(refuser, value) or []):
            path = tuple(
                ITEM if isinstance(step, int) else OTHER if step == OTHER_KEY else step
                for step in error.absolute_path
            )
            witness = Witness(value, path, str(error.validator), error.instance, is_conditional)
            found.setdefault((path, error.validator == "required"), witness)
    return list(found.values())


def _causes(
    errors: Iterable[ValidationError], is_conditional: bool = False
) -> Iterator[tuple[ValidationError, bool]]:
    """Goes into the alternative that the value was meant for, if only one can be."""
    for error in errors:
        alternatives: dict[Any, list[ValidationError]] = {}
        for each in error.context or []:
            alternatives.setdefault(each.relative_schema_path[0], []).append(each)
        near = [own for own in alternatives.values() if not any(_rules_out(e, "type") for e in own)]
        if is_tagged := len(near) > 1:
            near = [own for own in near if not any(_rules_out(each, "enum") for each in own)]
        if len(near) == 1:
            yield from _causes(near[0], is_conditional or is_tagged)
        else:
            yield error, is_conditional or bool(CONDITIONS & set(error.absolute_schema_path))


def _rules_out(error: ValidationError, keyword: str) -> bool:
    """An alternative is told by its type, or else by the value of one key."""
    return error.validator == keyword and len(error.relative_path) == (keyword == "enum")


class _Samples:
    """Each differs from the least value in one place, and tries the limits of both schemas."""

    def __init__(self, near: Sequence[Path]) -> None:
        self._near = near
        self._made = 0

    def of(self, nodes: list[Node], rivals: list[Node], path: Path) -> Iterator[Any]:
        """Yields only what the nodes take."""
        if len(path) > DEEPEST or self._made > MOST_MADE:
            return
        whole, rivals = Node(allOf=nodes), beside(rivals)
        for option in options_of(nodes):
            for value in self._guesses(option, rivals, path):
                self._made += 1
                if self._made > MOST_MADE:
                    return
                if takes(whole, value):
                    yield value

    def _least(self, nodes: list[Node], path: Path) -> list[Any]:
        """Returns one value, or none."""
        self._made += 1
        return list(islice(self.of(nodes, [], path), 1))

    def _is_near(self, path: Path) -> bool:
        return any(is_under(path, each) or is_under(each, path) for each in self._near)

    def _guesses(self, option: Option, rivals: list[Node], path: Path) -> Iterable[Any]:
        if option.values is not None:
            return option.values
        if option.kind == "object":
            return self._objects(option, rivals, path)
        nodes = [*option.nodes, *rivals]
        limits = [node[key] for node in nodes for key in (*LOWER, *UPPER) if key in node]
        edges = [limit + step for limit in limits for step in (0, 1, -1)]
        sizes = [int(edge) for edge in edges if 0 <= edge <= LONGEST]
        if option.kind == "array":
            return self._lists(option, rivals, path, sizes)
        own = list(option.nodes)
        given = [
            each for found in remarks(own, "examples") if isinstance(found, list) for each in found
        ]
        given += [each for each in remarks(own, "default") if each is not None]
        # What a rival names is what it may single out, as under `not` or `if`.
        named = [each for node in rivals for each in node.get("not", {}).get("enum", [])]
        if option.kind == "string":
            if formats := [FORMATS[each] for each in option.all("format") if each in FORMATS]:
                return [*given, *formats]
            runs = (letter * size for size in sizes for letter in "a1A")
            return [*given, *TEXTS, *FORMATS.values(), *runs, *named]
        numbers = [1, 0, -1, 2, 3, *edges, 1_000_000]
        for step in option.all("multipleOf"):
            numbers = [step * ceil(each / step) for each in numbers if abs(each / step) < 1e15]
        if option.kind == "number":
            return [*numbers, *(each + 0.5 for each in numbers if abs(each) < 1e15)]
        return [*given, *numbers, *named]

    def _lists(
        self, option: Option, rivals: list[Node], path: Path, sizes: list[int]
    ) -> Iterator[list[Any]]:
        inner = (*path, ITEM)
        first = max(map(len, option.all("prefixItems")), default=0)
        fill = [self._least(option.at_index(index), inner) for index in range(first + 1)]

        def filled(size: int) -> list[Any]:
            return [each for index in range(size) for each in fill[min(index, first)]]

        least = filled(int(min(max([1, first, *option.all("minItems")]), LONGEST)))
        yield from (least, [], filled(2), *map(filled, sizes))
        if any(option.all("uniqueItems")):
            items = self.of(option.at_index(first), [], inner)
            different = list({repr(each): each for each in islice(items, 100)}.values())
            yield from (different[:size] for size in sizes)
        for index in range(first + 1) if rivals and self._is_near(inner) else []:
            for value in self.of(option.at_index(index), inside(rivals).get(ITEM, []), inner):
                yield [*least[:index], value, *least[index + 1 :]]

    def _objects(self, option: Option, rivals: list[Node], path: Path) -> Iterator[dict[str, Any]]:
        def filled(names: Iterable[str]) -> dict[str, Any]:
            wanted = list(names)
            for needs in option.all("dependentRequired"):
                wanted += [need for name in wanted for need in needs.get(name, [])]
            return {n: each for n in wanted for each in self._least(option.at_key(n), (*path, n))}

        least = filled(option.required)
        yield least
        others = inside(rivals)
        steps: list[str | int] = [*option.names, *([OTHER] if option.takes_others else [])]
        steps += [name for name in others if isinstance(name, str) and option.may_have(name)]
        for step in dict.fromkeys(steps):
            name = step if isinstance(step, str) else OTHER_KEY
            if rivals and self._is_near((*path, step)):
                start = least | filled([name])
                against = others.get(step, others.get(OTHER, []))
                for value in self.of(option.at_key(name), against, (*path, step)):
                    yield start | {name: value}
        yield filled(option.names)
