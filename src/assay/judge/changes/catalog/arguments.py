"""The edits of a tool's input and output schemas."""

from collections.abc import Iterator
from typing import Any

from assay.cost import tokens
from assay.judge.changes.catalog.schemas.graph import UNKNOWN, Node, digest, is_same
from assay.judge.changes.catalog.schemas.options import admits
from assay.judge.changes.catalog.schemas.places import (
    Path,
    Place,
    is_under,
    nodes_at,
    remarks,
    spelt,
)
from assay.judge.changes.catalog.schemas.validation import refuses
from assay.judge.changes.catalog.schemas.width import Gap, gaps_between
from assay.judge.changes.catalog.schemas.witness import Witness, witnesses
from assay.judge.changes.catalog.steady import shuffled
from assay.judge.changes.record import CatalogEdit, marked
from assay.replies.difference import show
from assay.replies.reply import compact

CHOICES = ("if", "dependentSchemas", "anyOf", "oneOf")
TOLD_APART = ("description", "title", "examples", "example", "default")
MOST_SHOWN = 8  # of the values that an argument lost


def input_edits(tool: str, places: list[Place]) -> Iterator[CatalogEdit]:
    before, after = places[0].before[0], places[0].after[0]

    def edit(path: Path, **said: Any) -> CatalogEdit:
        said.setdefault("mark", _mark(path, before, after))
        return CatalogEdit(tool=tool, argument=spelt(path) or None, **said)

    calls = Node(type=["object"], allOf=[before])
    gaps = gaps_between(calls, after)
    found = witnesses(calls, after, [gap.path for gap in gaps]) if gaps else []
    removed = list(_only_in(places, "before"))
    added = {place.path: place for place in _only_in(places, "after")}
    for place in removed:
        shown = next((each.whole for each in found if each.path == place.path), None)
        yield edit(place.path, change="removed", witness=shown, tokens=-_tokens(place.before))
    told = [place.path for place in removed]
    for each in (each for each in found if not any(is_under(each.path, path) for path in told)):
        if each.keyword == "required" and not each.is_conditional:
            notes = ["new"] if each.path in added else []
            # Zod may write an optional argument so.
            defaults = remarks(nodes_at(after, each.path), "default")
            notes += [f"with the default {show(default)}" for default in defaults[:1]]
            size = _tokens(added.pop(each.path).after) if each.path in added else 0
            said = {"change": "required", "detail": ", ".join(notes), "tokens": size}
        else:
            said = {"change": "narrowed", "detail": _refusal(each, before, after)}
        if each.is_conditional:
            said["mark"] = _mark((), before, after)
        yield edit(each.path, witness=each.whole, **said)
    for path, keywords in _by_path(gaps, told, found).items():
        detail = f"may take fewer values: {_keywords(keywords, path, before, after)}"
        yield edit(path, kind="unclear", detail=f"it {detail}")
    for path, place in added.items():
        yield edit(path, change="added", tokens=_tokens(place.after))
    for place in places:
        if place.before and place.after:
            yield from _default_edits(tool, place)
            yield from _untold_values(tool, place)
    doubted = [*told, *(each.path for each in found), *(gap.path for gap in gaps)]
    for holder, place in _with_holders(places):
        is_open = place.before and place.after and place.path not in doubted
        if is_open and (detail := _rest(holder, place)):
            yield edit(place.path, kind="other", detail=detail)


def output_edits(tool: str, places: list[Place]) -> Iterator[CatalogEdit]:
    """An output schema is a promise, so here the branch's must be within the base's."""
    before, after = places[0].before[0], places[0].after[0]
    lost = {place.path: "is no longer in it" for place in _only_in(places, "before")}
    gaps = gaps_between(after, before)
    found = witnesses(after, before, [gap.path for gap in gaps]) if gaps else []
    told = list(lost)
    shown = [each for each in found if not any(is_under(each.path, path) for path in told)]
    # A new kind of row lacks the fields of the old kinds, which is part of the same news.
    kinds = {compact(each.whole): each for each in shown if each.keyword == "enum"}
    lacks: dict[Path, list[str]] = {}
    for each in shown:
        is_missing = each.keyword == "required"
        kind = kinds.get(compact(each.whole))
        if is_missing and kind and kind.path[:-1] == each.path[:-1] and _is_tag(kind, after):
            lacks.setdefault(kind.path, []).append(spelt(each.path))
        else:
            lost.setdefault(each.path, f"may now be {'missing' if is_missing else show(each.part)}")
    for path, fields in lacks.items():
        lost[path] += f", without {' or '.join(fields)}"
    is_whole = bool(lacks) or any(each.is_conditional for each in found)
    for path, keywords in _by_path(gaps, told, found).items():
        lost[path] = f"may have other values: {_keywords(keywords, path, before, after)}"
    for path, what in lost.items():
        yield CatalogEdit(
            tool=tool,
            kind="promise",
            part=f"outputSchema {spelt(path)}".strip(),
            detail=f"by its output schema, {spelt(path) or 'the result'} {what}",
            mark=_mark(() if is_whole else path, before, after),
        )


def _is_tag(witness: Witness, schema: Node) -> bool:
    """Tells whether the value picks one of several alternatives."""
    return any(refuses(node, witness.part) for node in nodes_at(schema, witness.path))


def how_rewritten(places: list[Place]) -> str:
    """Says what became of an input schema that takes all that it took."""
    before, after = places[0].before[0], places[0].after[0]
    if is_same(before, after):
        return "is written otherwise, and takes the same values"
    return "changed, and breaks no call that keeps to its arguments"


def _with_holders(places: list[Place]) -> Iterator[tuple[Place, Place]]:
    by_path = {place.path: place for place in places}
    return ((by_path[place.path[:-1]], place) for place in places[1:])


def _rest(holder: Place, place: Place) -> str:
    """Says what changed of an argument that takes all that it took."""
    old, new = _plain(place.before), _plain(place.after)
    said = [
        f"its {key} goes from {_shown(old.get(key, []))} to {_shown(new.get(key, []))}"
        for key in old | new
        if set(map(compact, old.get(key, []))) != set(map(compact, new.get(key, [])))
    ]
    was, now = (
        any(place.path[-1] in node.get("required", []) for node in side)
        for side in (holder.before, holder.after)
    )
    return ", and ".join([*said, *(["it is no longer required"] if was and not now else [])])


def _plain(nodes: list[Node]) -> dict[str, list[Any]]:
    """Returns the keywords that hold no schema, and that no other edit speaks of."""
    found: dict[str, list[Any]] = {}
    for node in nodes:
        own = {key: value for key, value in node.items() if not isinstance(value, dict | list)}
        for key, value in (own | node.remarks).items():
            found.setdefault(key, []).append(value)
        for key in node.keys() & {"type", "enum"}:
            found.setdefault(key, []).extend(node[key])
    return {key: values for key, values in sorted(found.items()) if key not in TOLD_APART}


def _only_in(places: list[Place], side: str) -> Iterator[Place]:
    """Yields the named keys that one side lacks, of objects that both sides have."""
    for holder, place in _with_holders(places):
        other = holder.after if side == "before" else holder.before
        is_own = getattr(place, side) and not (place.before and place.after)
        typed = [node for node in other if "type" in node] or other
        if is_own and isinstance(place.path[-1], str) and any(admits(n, "object") for n in typed):
            yield place


def _by_path(gaps: list[Gap], removed: list[Path], found: list[Witness]) -> dict[Path, list[str]]:
    """Returns the keywords of the gaps that nothing explains."""
    told = [*removed, *(each.path for each in found if each.keyword != "required")]
    shown = {Gap(each.path, each.keyword) for each in found}
    conditional = [each.path for each in found if each.is_conditional]
    shown |= {
        gap
        for gap in gaps
        if gap.keyword in CHOICES and any(is_under(path, gap.path) for path in conditional)
    }
    left: dict[Path, list[str]] = {}
    for gap in gaps:
        if gap not in shown and not any(is_under(gap.path, path) for path in told):
            left.setdefault(gap.path, []).append(gap.keyword)
    return left


def _keywords(keywords: list[str], path: Path, before: Node, after: Node) -> str:
    def one(key: str) -> str:
        if key == UNKNOWN:
            return "a reference or a keyword there cannot be read"
        if key == "required":
            return "whether it is required changed"
        old, new = ([n[key] for n in nodes_at(side, path) if key in n] for side in (before, after))
        if old != new and all(isinstance(each, str | int | float) for each in (*old, *new)):
            return f"its {key} goes from {_shown(old)} to {_shown(new)}"
        return f"its {key} could not be compared"

    return ", ".join(map(one, keywords))


def _refusal(witness: Witness, before: Node, after: Node) -> str:
    key = witness.keyword
    if not witness.path:
        return "it refuses arguments that it took"
    if key == "required":
        return "some calls must now give it"
    if witness.is_conditional:
        return f"in some calls it no longer takes {show(witness.part, 40)}"
    old, new = (nodes_at(side, witness.path) for side in (before, after))
    had, has = ([each for node in side for each in node.get("enum", [])] for side in (old, new))
    if witness.part in had:
        lost = [each for each in had if all(refuses(node, each) for node in new)]
        return f"it no longer takes {_shown(lost[:MOST_SHOWN] or [witness.part])}"
    limits = [node[key] for node in new if isinstance(node.get(key), str | int | float)]
    why = f", as its {key} is now {_shown(limits)}" if len(limits) == 1 else ""
    if key == "enum" and has:
        why = f", as it is limited to {show(has)}"
    return f"it no longer takes {show(witness.part, 40)}{why}"


def _default_edits(tool: str, place: Place) -> Iterator[CatalogEdit]:
    """A default of null says no more than none does."""
    old, new = (
        [each for each in remarks(side, "default") if each is not None]
        for side in (place.before, place.after)
    )
    if not is_same(old, new):
        yield CatalogEdit(
            tool=tool,
            argument=spelt(place.path) or None,
            kind="default",
            detail=f"its default goes from {_shown(old)} to {_shown(new)}",
            mark=marked([old, new]),
            before=" or ".join(map(compact, old)),
            after=" or ".join(map(compact, new)),
            shuffled=shuffled(*old, *new) if len(old) == len(new) == 1 else [],
        )


def _untold_values(tool: str, place: Place) -> Iterator[CatalogEdit]:
    """Without its enum or format a schema is wider, but a model no longer knows what to send."""
    old, new = _plain(place.before), _plain(place.after)
    said = compact([node.remarks for node in place.after])
    for key in ("enum", "format"):
        values = [each for each in old.get(key, []) if isinstance(each, str)]
        if key not in new and any(each not in said for each in values):
            yield CatalogEdit(
                tool=tool,
                argument=spelt(place.path) or None,
                kind="gone",
                part=key,
                detail=f"the {key} of argument {spelt(place.path)} is gone: it was {show(values)}",
                before=compact(values),
                mark=marked(values),
            )


def _mark(path: Path, before: Node, after: Node) -> str:
    return marked([digest(nodes_at(side, path)) for side in (before, after)])


def _shown(values: list[Any]) -> str:
    return " or ".join(map(show, values)) or "none"


def _tokens(nodes: list[Node]) -> int:
    return tokens.count(compact(nodes[0].source))
