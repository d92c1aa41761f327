"""Token estimates: o200k, counted offline."""

from functools import lru_cache
from typing import Any

import toktok

ENCODING = "o200k_base"


@lru_cache(maxsize=64)  # requests repeat the one before, and trials repeat each other
def count(text: str) -> int:
    return int(toktok.batch_count([_whole(text)], ENCODING, threads=1)[0])


def encode(text: str) -> Any:
    """Returns an array with the id of each token that `count` counts."""
    # Only this private entry gives ids. The library's version is pinned exactly.
    return toktok._encoding(ENCODING).encode_to_numpy(_whole(text), disallowed_special=())


def vocabulary() -> list[bytes]:
    """Returns the bytes of each token, by id."""
    return list(toktok._encoding(ENCODING).token_byte_values())


def _whole(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair
