"""Whether two names could be of one field. This finds a value again, and excuses no change."""

import re
from functools import lru_cache

from assay.replies.paths import Steps

PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
FILLERS = {"at", "is", "has", "on", "of", "by"}


@lru_cache(maxsize=4096)
def pieces(name: Steps) -> tuple[str, ...]:
    """Splits a name into its words, in lower case."""
    words = (word for step in name if isinstance(step, str) for word in PIECE.findall(step))
    return tuple(word.lower() for word in words)


def is_related(one: Steps, other: Steps) -> bool:
    """Tells whether the last steps of two names share a word, or one abbreviates the other."""
    old, new = pieces(one[-1:]), pieces(other[-1:])
    if (set(old) & set(new)) - FILLERS:
        return True
    short, long = sorted(map("".join, (old, new)), key=len)
    letters = iter(long)
    return bool(short) and short[0] == long[0] and all(letter in letters for letter in short)
