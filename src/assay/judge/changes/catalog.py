"""The tools and arguments that a candidate added, removed, or made stricter."""

from collections.abc import Iterator
from functools import lru_cache

from pydantic_core import from_json, to_json

from assay.base.schema import Json
from assay.cost import catalog, tokens
from assay.judge.changes.record import CatalogChanges, CatalogEdit, Dropped, Lookalike
from assay.replies.arguments import Argument, arguments_of, mapping
from assay.replies.difference import show
from assay.replies.reply import compact
from assay.replies.trace.traces import is_id_name, words_of

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
VERBS = {"get", "list", "search", "find", "read", "create", "update", "delete"}


def catalog_changes(
    before: tuple[list[Json], str], after: tuple[list[Json], str]
) -> CatalogChanges:
    """Takes the tools and the instructions of each side."""
    return _catalog_changes(to_json(before), to_json(after))


@lru_cache(maxsize=16)  # the cases of a study are offered the same tools
def _catalog_changes(before_json: bytes, after_json: bytes) -> CatalogChanges:
    before, after = from_json(before_json), from_json(after_json)
    costs = catalog.cost(*before), catalog.cost(*after)
    old, new = ({str(tool.get("name")): tool for tool in side[0]} for side in (before, after))
    added = {row.name: row.tokens for row in catalog.difference(*costs).tools}
    edits = []
    for name in sorted(old | new):
        size = added.get(name, 0)
        if name not in new:
            edits.append(CatalogEdit(tool=name, change="removed", tokens=size))
        elif name not in old:
            edits.append(CatalogEdit(tool=name, change="added", tokens=size))
        elif keys := [
            key for key in old[name] | new[name] if old[name].get(key) != new[name].get(key)
        ]:
            edits.append(
                CatalogEdit(tool=name, change="changed", detail=", ".join(keys), tokens=size)
            )
            edits += _argument_edits(name, arguments_of(old[name]), arguments_of(new[name]))
    return CatalogChanges(
        before=costs[0].catalog_tokens, after=costs[1].catalog_tokens, edits=edits
    )


def _argument_edits(
    tool: str, old: dict[str, Argument], new: dict[str, Argument]
) -> Iterator[CatalogEdit]:
    shared = old.keys() & new.keys()
    for name, argument in (old | new).items():
        parent = argument.parent
        if name not in shared and (name == f"{parent}[]" or (parent and parent not in shared)):
            continue  # the edit of what holds it says enough
        before, after = old.get(name), new.get(name)
        if (
            before
            and after
            and before.options == after.options
            and before.required == after.required
        ):
            continue
        size = _tokens(after) - _tokens(before)
        edit: Json = {"tool": tool, "argument": name, "tokens": size}
        if after is None:
            yield CatalogEdit(**edit, change="removed")
        elif after.required and not (before and before.required):
            notes = [] if before else ["new"]
            if (
                default := after.setting("default")
            ) is not None:  # as Zod may write an optional one
                notes.append(f"with the default {show(default)}")
            yield CatalogEdit(**edit, change="required", detail=", ".join(notes))
        elif before is None:
            yield CatalogEdit(**edit, change="added")
        elif narrowing := _narrowing(before, after):
            yield CatalogEdit(**edit, change="narrowed", detail=narrowing)
        elif (was := before.setting("default")) != (now := after.setting("default")):
            detail = f"its default goes from {show(was)} to {show(now)}"
            yield CatalogEdit(**edit, change="changed", detail=detail)


def _tokens(argument: Argument | None) -> int:
    return tokens.count(compact(argument.schema)) if argument else 0


def _narrowing(before: Argument, after: Argument) -> str | None:
    if after.choices is not None:
        if before.choices is None:
            return f"it now takes only {show(after.choices)}"
        if lost := [value for value in before.choices if value not in after.choices]:
            return f"it no longer takes {show(lost)}"
    elif after.types is not None:
        # Leaving an optional argument out does what null did.
        spare = set() if after.required else {"null"}
        if before.types is None and before.choices is None:
            return f"it now takes only {' or '.join(sorted(after.types))}"
        if lost_types := (before.types or set()) - after.types - spare:
            return f"it no longer takes {' or '.join(sorted(lost_types))}"
    for key in (*LOWER_BOUNDS, *UPPER_BOUNDS):
        was, now = before.bound(key), after.bound(key)
        if now is not None and (was is None or (now > was if key in LOWER_BOUNDS else now < was)):
            return f"its {key} is now {show(now)}"
    return None


def lookalikes(dropped: list[Dropped], tools: dict[str, Json]) -> Iterator[Lookalike]:
    """Matches `issues[].id` with the argument `id` or `issue_id`, and `owner` with `owner`."""
    required = [
        (name, argument)
        for name, tool in tools.items()
        if isinstance(listed := mapping(tool.get("inputSchema")).get("required"), list)
        for argument in map(str, listed)
    ]
    for drop in dropped:
        for tool, argument in required:
            if tool != drop.tool and _looks_like(drop, tool, argument):
                yield Lookalike(tool=drop.tool, path=drop.path, required_by=tool, argument=argument)


def _looks_like(drop: Dropped, tool: str, argument: str) -> bool:
    if drop.path.startswith("("):  # such as `(text)`, which is no field's name
        return False
    *holders, field = map(words_of, drop.path.split("."))
    wanted = words_of(argument)
    if not field or drop.path.endswith("[]") or wanted[-1:] != field[-1:]:
        return False
    # The words that say whose field it is. The `id` of a row's author is no id of the row.
    owner = set(holders[-1] if holders else [])
    if len(holders) < 2:
        owner.update(words_of(drop.tool))
    taker = set(words_of(tool))
    if wanted == field:
        return len(field) > 1 or not is_id_name(argument) or bool((owner & taker) - VERBS)
    return set(wanted) - set(field) <= owner and set(field) - set(wanted) <= taker
