"""The frame round every script."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from assay.errors import AssayError


@contextmanager
def job(log: str) -> Iterator[None]:
    """Show and log a fault that the user can fix, with no traceback."""
    try:
        Path(log).write_text("")
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except (AssayError, OSError) as error:
        message = explain(error)
        with suppress(OSError):
            Path(log).write_text(f"{message}\n")
        sys.exit(f"Error: {message}")


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space and run again: no finished trial is lost."
    return str(error)
