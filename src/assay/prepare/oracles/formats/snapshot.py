"""A whole file's bytes, for oracles that do not stream."""

from pathlib import Path

from assay.base.errors import AssayError


def snapshot(path: Path, limit: int) -> bytes:
    try:
        size = path.stat().st_size
        if size > limit:
            raise AssayError(f"{path}: the file passes the limit of {limit >> 20} MiB.")
        with path.open("rb") as file:
            return file.read(size)  # which reserves all that it is asked for
    except OSError as error:
        raise AssayError(f"{path}: cannot be read: {error.strerror}.") from None
