"""Synthetic access logs of three sizes."""

from functools import partial
from pathlib import Path


def write_log(size: int, path: Path) -> None:
    lines = (f"GET /page/{n:06d}.html 200\n" for n in range(size // 26 + 1))
    path.write_bytes("".join(lines).encode()[:size])


write_1kb, write_100kb, write_2mb = (partial(write_log, size) for size in (10**3, 10**5, 2 * 10**6))
