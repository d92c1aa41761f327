"""Which of the candidate's fields is which of the baseline's, by their names alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from assay.replies.compare.layouts import KEY, VALUE
from assay.replies.paths import Steps

Fields = Mapping[Steps, str]
"""What each field holds: `rows`, a `value`, or "" if it is empty in every row."""

SEPARATOR = re.compile(r"(?<!\d)[-_. ]+(?=\w)|(?<=\d)[-_. ]+(?=[^\W\d])")
NAME = re.compile(r"_*[^\W\d][\w. -]*")


@lru_cache(maxsize=4096)
def squashed(name: Steps) -> str:
    """Spells `created_at`, `createdAt`, `Created At` and `created.at` alike."""
    return "".join(words(name))


@lru_cache(maxsize=4096)
def words(name: Steps) -> tuple[str, ...]:
    """Returns the steps without their case and separators. An index or a layout's name is none."""
    steps = (step for step in name if isinstance(step, str) and step not in (KEY, VALUE))
    return tuple(map(_bare, steps))


def _bare(step: str) -> str:
    if not NAME.fullmatch(step):
        return step  # it is data, as `C++` and `/etc/Hosts` are
    bare = SEPARATOR.sub("", step)
    return bare if "." in step else bare.casefold()  # and so is the case of `README.md`


def match(before: Fields, after: Fields) -> dict[Steps, Steps]:
    """Matches fields one to one. Values play no part: two fields that swapped them were changed."""
    matches = {name: name for name in before if name in after}
    for offers in (_respelt, _wrapped):
        taken = set(matches.values())
        old = {name: holds for name, holds in before.items() if name not in matches}
        new = {name: holds for name, holds in after.items() if name not in taken}
        if old and new:
            matches |= _unrivalled(list(offers(old, new, before, after)))
    return matches


def _unrivalled(offers: list[tuple[Steps, Steps]]) -> dict[Steps, Steps]:
    rivals: dict[tuple[int, Steps], int] = defaultdict(int)
    for offer in offers:
        for side in enumerate(offer):
            rivals[side] += 1
    return {old: new for old, new in offers if rivals[0, old] == rivals[1, new] == 1}


def _respelt(old: Fields, new: Fields, *_: Fields) -> Iterator[tuple[Steps, Steps]]:
    spellings = defaultdict(list)
    for name in new:
        spellings[squashed(name)].append(name)
    for name in old:
        if squashed(name):
            yield from ((name, other) for other in spellings[squashed(name)])


def _wrapped(
    old: Fields, new: Fields, before: Fields, after: Fields
) -> Iterator[tuple[Steps, Steps]]:
    yield from _inside(old, new, before, after)
    # A value that leaves its object for one with values of its own is now said of that one.
    owners = {words(name)[:-1] for name in after if before.get(name) == "value"}
    for short, long in _inside(new, old, after, before):
        has_left = before[long] == "value" and words(long)[-1:] == words(short)[-1:]
        if not (has_left and words(short)[:-1] in owners):
            yield long, short


def _inside(
    bare: Fields, wrapped: Fields, all_bare: Fields, all_wrapped: Fields
) -> Iterator[tuple[Steps, Steps]]:
    """Yields each name with those that are it inside objects which only their own side has.

    A value that goes into an object which was there already is now said of something else.
    """
    objects = {word for name in all_bare for word in words(name)[:-1]}
    by_last = defaultdict(list)
    for name in bare:
        by_last[words(name)[-1:]].append(name)
    held: dict[tuple[tuple[str, ...], str], int] = defaultdict(int)
    for name, holds in all_wrapped.items():
        for end in range(len(words(name)) + 1):
            held[words(name)[:end], holds] += bool(holds)
    for long, holds in wrapped.items():
        steps = words(long)
        for end in range(len(steps), -1, -1):
            # Its own name may go too, if it is all that its object holds, or is the only list.
            others = held[steps[:end], "rows"] + held[steps[:end], "value"] * (holds != "rows")
            if end < len(steps) and not (holds and others == 1):
                break
            for short in by_last[steps[:end][-1:]]:
                is_like = end == len(steps) or bare[short] == holds or long[-1:] == (VALUE,)
                is_inside = len(words(short)) < len(steps) or len(short) < len(long)
                extra = _extra(words(short), steps[:end])
                is_new = extra is not None and objects.isdisjoint(extra)
                if is_like and is_inside and is_new and KEY not in (*short, *long):
                    yield short, long


def _extra(short: tuple[str, ...], long: tuple[str, ...]) -> list[str] | None:
    """Returns the steps that `long` has besides those of `short`, if it has them all in order."""
    rest, extra = list(short), []
    for step in reversed(long):
        if rest and rest[-1] == step:
            rest.pop()
        else:
            extra.append(step)
    return None if rest else extra
