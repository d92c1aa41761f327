"""Where and when a trial ran."""

import os
import platform
import socket
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

from assay.measure.receipts.format import Origin


@cache
def versions() -> dict[str, str]:
    return {
        "assay": version("mcp-assay"),
        "mcp": version("mcp"),
        "python": platform.python_version(),
    }


def origin() -> Origin:
    return Origin(
        started=datetime.now(UTC).isoformat(timespec="milliseconds"),
        host=os.environ.get("SLURMD_NODENAME") or socket.gethostname(),
        job=os.environ.get("SLURM_JOB_ID"),
        platform=f"{platform.system()} {platform.release()} {platform.machine()}",
        versions=versions(),
    )
