"""Reads an artifact once, so that the digest and the analysis are of the same bytes."""

import os

from assay_server.errors import ToolError

MAX_ARTIFACT_BYTES = 64 * 2**20


def read_artifact(path: str) -> bytes:
    # Opening a pipe or a device could block for ever.
    if not os.path.isfile(path):
        raise ToolError("unreadable_artifact", "There is no regular file at that path.")
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_ARTIFACT_BYTES + 1)
    except OSError as error:
        raise ToolError("unreadable_artifact", f"Cannot read the file: {error.strerror}.") from None
    if len(content) > MAX_ARTIFACT_BYTES:
        raise ToolError("artifact_too_large", f"The limit is {MAX_ARTIFACT_BYTES >> 20} MiB.")
    return content
