"""Token estimates: o200k, counted offline."""

import toktok


def count(text: str) -> int:
    whole = text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair
    return int(toktok.batch_count([whole], "o200k_base", threads=1)[0])
