"""A trial's scratch folder. Its path has a fixed length, so that byte counts do not vary."""

import os
import shutil
import tempfile
from contextlib import suppress


def name_scratch() -> str:
    return f"{os.path.realpath(tempfile.gettempdir())}/assay-{os.urandom(4).hex()}"


def remove_scratch(scratch: str) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    if os.path.exists(scratch):  # a server left a folder that is read-only
        for folder, names, _ in os.walk(scratch):
            for path in (folder, *(os.path.join(folder, name) for name in names)):
                if not os.path.islink(path):
                    with suppress(OSError):
                        os.chmod(path, 0o700)
        shutil.rmtree(scratch, ignore_errors=True)
