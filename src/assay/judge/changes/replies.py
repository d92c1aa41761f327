"""Compares all that two sides' replies to one call hold: both copies, and every block."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from assay.base.secrets import masked_apart
from assay.cost import tokens
from assay.cost.messages import reply_tokens
from assay.judge.changes.credentials import exposed
from assay.judge.changes.pages import bookkeeping, join_pages
from assay.judge.changes.playback import given
from assay.judge.changes.record import Added, Changed, Changes, Dropped, Unsure
from assay.judge.findings import WHOLE, mark_of
from assay.replies.canonical import canonical
from assay.replies.compare import Difference, compare
from assay.replies.compare.envelope import ATTACHMENTS, envelope, kinds_of
from assay.replies.reply import Copy, Reply

Repeats = Sequence[Sequence[Reply]]  # the pages of each

ATTACHED = re.compile(rf"({re.escape(ATTACHMENTS)}\.[^.]*)\[\]")
MOST_COUNTED = 200  # added values, from which the tokens of the rest are estimated


def compare_replies(found: Changes, tool: str, old: Repeats, new: Repeats) -> None:
    if len(set(map(_spelt, [*old, *new]))) == 1:
        return
    found.exposed += exposed(tool, old[0], new[0])
    if _unspaced(old[0]) == _unspaced(new[0]):
        found.respaced += sum(map(reply_tokens, new[0])) - sum(map(reply_tokens, old[0]))
    has_two = any(reply.structured is not None for pages in (*old, *new) for reply in pages)
    first = _compare_copy("structured", old, new)
    second = _compare_copy("text", old, new) if has_two else first
    for each in first:
        _note(found, tool, each, None if _has_kind(second, each) else "structured")
    for each in second if has_two else []:
        if not any(_are_twins(each, other) for other in first):
            _note(found, tool, each, None if _has_kind(first, each) else "text")
    for each in _at_odds(first, second):
        _note(found, tool, each, None)
    for each in _compare_envelopes(old, new):
        _note(found, tool, each, None)
    if not _has_copy(old) and _has_copy(new):
        size = tokens.count(new[0][0].structured_json)
        found.added.append(Added(tool=tool, path="structuredContent", sample="", tokens=size))


def note_lost(found: Changes, tool: str, differences: Sequence[Difference]) -> None:
    """Notes each path as dropped: what another call gives otherwise, it does not give."""
    for each in {each.path: each for each in differences}.values():
        _note(found, tool, replace(each, kind="dropped"), None)


def _spelt(pages: Sequence[Reply]) -> bytes:
    return to_json([[reply.result, reply.message.get("error")] for reply in pages])


def _unspaced(pages: Sequence[Reply]) -> list[str]:
    return ["".join(reply.text.split()) + reply.structured_json for reply in pages]


def _has_copy(repeats: Repeats) -> bool:
    return repeats[0][0].structured is not None


def _compare_copy(copy: Copy, old: Repeats, new: Repeats) -> list[Difference]:
    before, after = ([[given(r, copy) for r in pages] for pages in side] for side in (old, new))
    if all(len(pages) == 1 for pages in (*old, *new)):
        return compare([pages[0] for pages in before], [pages[0] for pages in after])
    without = bookkeeping(before, after)
    return compare(*([join_pages(pages, without) for pages in side] for side in (before, after)))


def _compare_envelopes(old: Repeats, new: Repeats) -> Iterator[Difference]:
    with_order = len({tuple(sorted(kinds_of(pages))) for pages in (*old, *new)}) == 1
    for each in compare(*([envelope(pages, with_order) for pages in side] for side in (old, new))):
        if each.kind == "added" and ".annotations" in each.path:
            # They tell a client whether, and to whom, to show a block.
            each = replace(each, kind="changed", before="not set")
        elif each.kind == "moved":
            each = replace(each, kind="renamed")
        whole = ATTACHED.fullmatch(each.path)
        yield replace(each, path=whole[1] if whole else each.path, within="")


def _at_odds(first: list[Difference], second: list[Difference]) -> Iterator[Difference]:
    """Yields each new field to which the two copies give different values."""
    in_text = {each.path: each for each in second if each.kind == "added"}
    for each in first:
        is_field = each.kind == "added" and each.path != "(text)"
        other = in_text.get(each.path, each) if is_field else each
        if [canonical(i.after) for i in each.items] != [canonical(i.after) for i in other.items]:
            before, after = f"{each.after} in structuredContent", f"{other.after} in the text"
            yield replace(each, kind="unsure", before=before, after=after, within="")


def _has_kind(others: list[Difference], difference: Difference) -> bool:
    return any(other.kind == difference.kind for other in others)


def _are_twins(one: Difference, other: Difference) -> bool:
    """Tells whether two copies differ in the same way, so that it is said once."""
    return one.kind == other.kind and (one.path == other.path or one.items == other.items)


def _note(found: Changes, tool: str, each: Difference, only_in: Copy | None) -> None:
    place: dict[str, Any] = {"tool": tool, "only_in": only_in, "marks": _marks(each)}
    place |= {"path": each.path, "count": each.count, "of": each.of, "within": each.within}
    if each.kind == "dropped":
        found.dropped.append(Dropped(**place, sample=each.before, tokens=_tokens(each)))
    elif each.kind == "added":
        found.added.append(Added(**place, sample=each.after, tokens=_tokens(each)))
    elif each.kind == "unsure":
        found.unsure.append(Unsure(**place, reason=_doubt(each)))
    else:
        changed = Changed(**place, how=each.kind, before=each.before, after=each.after)
        changed.tokens = _tokens(each) if each.kind in ("moved", "renamed") else 0
        (found.moved if each.kind == "moved" else found.changed).append(changed)


def _marks(each: Difference) -> list[str]:
    is_field = not each.path.endswith(("]", ")"))
    if each.kind == "dropped" and each.count == each.of and is_field:
        return [WHOLE]  # it is the same loss whatever the rows hold
    if each.kind == "added":
        return []
    said = ("" if item.varies else f"{item.before}\n{item.after}" for item in each.items)
    return [mark_of(masked_apart(text)) for text in dict.fromkeys(said)]


def _doubt(each: Difference) -> str:
    if each.after:
        if each.path != "(text)":
            return f"the new field is {each.before}, and {each.after}"
        return f"the same words, marked or nested otherwise: {each.before!r} is now {each.after!r}"
    if each.path == "(text)":
        return "its words are now in data, which may or may not say the same"
    return "its values are now inside text, which may or may not say the same"


def _tokens(each: Difference) -> int:
    name = "" if each.path.endswith(")") else each.path.rpartition(".")[2].removesuffix("[]")
    values = [item.after if each.kind == "added" else item.before for item in each.items]
    if each.kind in ("moved", "renamed"):
        values = [value for item in each.items for value in item.values]
    counted = values[:MOST_COUNTED]
    size = sum(tokens.count(f"{name}: {value}" if name else value) for value in counted)
    return round(size * len(values) / len(counted)) if counted else 0
