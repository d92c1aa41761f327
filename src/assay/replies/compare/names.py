"""Whether two fields go by the same name, or by names that could be one's spelling of the other."""

import re
from functools import lru_cache

from assay.replies.compare.layouts import KEY, VALUE
from assay.replies.paths import Steps

PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
FILLERS = {"at", "is", "has", "on", "of", "by"}
# A field renamed from one group of a set to another says something else with the same value.
CONTRASTS = [
    {word: group for group in contrast.split() for word in group.split("/")}
    for contrast in (
        "bytes kb/kib mb/mib gb/gib",
        "ms/millis/milliseconds sec/secs/seconds mins/minutes hours/hrs days",
        "cents dollars/usd eur/euros gbp",
        "min/minimum max/maximum avg/average/mean median sum/total",
        "created updated/modified closed deleted due",
        "start/first/from end/last/to",
        "open closed",
        "enabled disabled",
        "public private",
        "next prev/previous",
    )
]
DENIALS = ("not", "no", "non", "un", "in", "dis")


@lru_cache(maxsize=4096)
def pieces(name: Steps) -> tuple[str, ...]:
    """Splits a name into its words, in lower case."""
    words = (word for step in name if isinstance(step, str) for word in PIECE.findall(step))
    return tuple(word.lower() for word in words)


@lru_cache(maxsize=4096)
def squashed(name: Steps) -> str:
    """Spells `created_at`, `createdAt`, `Created At` and `created.at` alike."""
    return "".join(pieces(name))


def is_wrapped(one: Steps, other: Steps) -> bool:
    """Tells whether one name is the other inside a wrapper, as `data.id` and `id` are."""
    short, long = sorted((one, other), key=len)
    return bool(squashed(short)) and squashed(long[len(long) - len(short) :]) == squashed(short)


def is_related(one: Steps, other: Steps) -> bool:
    """Tells whether the last steps of two names share a word, or one abbreviates the other."""
    one, other = one[-1:], other[-1:]
    if (set(pieces(one)) & set(pieces(other))) - FILLERS:
        return True
    short, long = sorted((squashed(one), squashed(other)), key=len)
    letters = iter(long)
    return bool(short) and short[0] == long[0] and all(letter in letters for letter in short)


def is_foreign(one: Steps, other: Steps) -> bool:
    """Tells whether two names have nothing in common. What a layout calls a field is no name."""
    if not squashed(one) or not squashed(other) or {KEY, VALUE}.intersection(one + other):
        return False
    return not is_related(one, other) and set(pieces(one)).isdisjoint(pieces(other))


def is_opposed(one: Steps, other: Steps) -> bool:
    """Tells whether two names mean different things, as `size_kb` and `size_mb` do."""
    old, new = set(pieces(one[-1:])), set(pieces(other[-1:]))
    for contrast in CONTRASTS:
        was, now = ({contrast[w] for w in side if w in contrast} for side in (old, new))
        if was and now and not was & now:
            return True
    denied = {denial + word for word in old for denial in DENIALS} & (new - old)
    affirmed = {denial + word for word in new for denial in DENIALS} & (old - new)
    return bool(denied or affirmed) or ("not" in old) != ("not" in new)
