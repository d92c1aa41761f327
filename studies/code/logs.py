"""Synthetic access logs of three sizes."""

from functools import partial
from pathlib import Path


def write_log(size: int, path: Path) -> None:
    lines = (f"GET /page/{n:06d}.html 200\n" for n in range(size // 26 + 1))
    path.write_bytes("".join(lines).encode()[:size])


# Escaped line endings add 4% in a result, so the second gives one of just under 100,000 characters.
write_1kb, write_100kb, write_2mb = (partial(write_log, size) for size in (1000, 96_000, 2_000_000))
