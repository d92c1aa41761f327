"""Other calls of a tool that has answered: another choice, the next page, an unknown id."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from assay.engine.diff.drafting.meaning import IDS
from assay.engine.diff.drafting.visits import Choice, Found, Guess, Visit
from assay.engine.diff.drafting.wants import Want
from assay.replies.trace.locate import CURSOR_WORDS

SMALL_ENUM = 8
MOST_ENUMS = 3  # of one tool
SIZES = {"limit", "size", "per", "max", "first", "count"}
OFFSETS = {"offset", "skip", "start"}
UNUSED_NUMBER = "999999"


def made_up(want: Want, *values: Any) -> Guess:
    """Returns the argument with the first of these values that it takes, if any."""
    taken = (each for each in map(want.typed, values) if each is not None)
    choices = (Choice(Found(each, want.meaning, is_own=True), each) for each in taken)
    return {want: choice} if (choice := next(choices, None)) else {}


def small_enums(wants: Sequence[Want]) -> list[Want]:
    enums = [want for want in wants if 1 < len(want.argument.choices or []) <= SMALL_ENUM]
    return sorted(enums, key=lambda want: not want.is_required)[:MOST_ENUMS]


def one_row(wants: Sequence[Want]) -> Guess:
    """Returns the argument that makes pages so short that test data fills two."""
    sizes = (want for want in _numbers(wants) if SIZES.intersection(want.meaning.name))
    return next((made_up(want, 1, want.argument.setting("minimum")) for want in sizes), {})


def turns_pages(wants: Sequence[Want]) -> bool:
    return any(map(_is_cursor, wants)) or any(_by_number(wants, 1))


def next_pages(wants: Sequence[Want], first: Visit, size: int) -> Iterator[Guess]:
    """Yields the arguments that may ask for the page after this one."""
    cursors = [
        each
        for each in first.finds
        if CURSOR_WORDS.intersection(each.meaning.name) and each.may_be_written
        if not {"prev", "previous", "start"}.intersection(each.meaning.name)
        if each.place and "[]" not in each.place.path
    ]
    for want in filter(_is_cursor, wants):
        for found in cursors[:1]:
            if (value := want.typed(found.value)) is not None:
                yield {want: Choice(found, value)}
    yield from _by_number(wants, size)


def _is_cursor(want: Want) -> bool:
    name = want.meaning.name
    return "cursor" in name or name == ("after",) or (name[-1:] == ("token",) and len(name) > 1)


def _numbers(wants: Sequence[Want]) -> Iterator[Want]:
    return (want for want in wants if "integer" in want.types and want.meaning.role not in IDS)


def _by_number(wants: Sequence[Want], size: int) -> Iterator[Guess]:
    for want in wants:
        if want.meaning.name in (("page",), ("page", "number")):
            yield made_up(want, 1 if want.argument.setting("default") == 0 else 2)
    for want in _numbers(wants):
        if OFFSETS.intersection(want.meaning.name[:1]):
            yield made_up(want, size)


def unknown(guess: Guess) -> Guess:
    """Returns the argument that picks the thing out, with a like value that nothing has."""
    naming = [
        (len(choice.found.source.chain) if choice.found.source else 0, index, want)
        for index, (want, choice) in enumerate(guess.items())
        if isinstance(choice.value, int | str) and want.argument.choices is None
        if choice.found.source or " " not in str(choice.value)  # a statement names no one thing
        if not choice.found.is_own or want.meaning.role or want.meaning.is_free_text
    ]
    if not naming:
        return {}
    want = max(naming)[2]
    text = str(guess[want].value)
    if re.fullmatch(r"[0-9a-f-]{7,}", text) and not text.isdigit():
        # The first digits of a UUID's later groups give its version.
        return made_up(want, re.sub(r"(?<!-)[0-9a-f]", "f", text))
    if "/" in text or not re.search(r"\d$", text):
        absent = posixpath.join(posixpath.dirname(text), f"nonexistent{_suffix(text)}")
        return made_up(want, absent, absent.upper())
    numbered = re.sub(r"\d+$", lambda last: "9" * max(len(last[0]), len(UNUSED_NUMBER)), text)
    values = [numbered, re.sub(r"\d", "9", text), want.argument.setting("maximum")]
    return made_up(want, *(map(_as_number, values) if guess[want].value != text else values))


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1]


def _as_number(value: Any) -> Any:
    return int(value) if isinstance(value, str) else value
