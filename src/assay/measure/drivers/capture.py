"""Keeps the tool calls, outputs and usage from a CLI's own transcript, and nothing else of it."""

import json
from collections import Counter
from pathlib import Path

from assay.base.files import digest, digest_file
from assay.base.json_lines import counting_broken, records
from assay.base.schema import Json
from assay.base.secrets import Secrets
from assay.measure.clients.adapter import Adapter
from assay.measure.receipts.format import Capture

MAX_BYTES = 256 * 2**20


def capture(adapter: Adapter, home: Path, secrets: Secrets) -> tuple[Capture, bytes | None]:
    """Returns the receipt's entry, and the lines that are retained."""
    files = sorted(home.glob(adapter.transcripts))
    if problem := _why_unavailable(files):
        return Capture(bytes=0, unavailable=problem), None
    retained: dict[object, Json] = {}
    skipped: Counter[str] = Counter()
    for file in files:
        for record in records(file, skipped):
            with counting_broken(skipped):
                for item in adapter.retain(record):
                    # Clients write a response again as it grows. The last writing counts.
                    name = item.get("response") or item.get("id") or len(retained)
                    retained[item["type"], name] = item
    data = secrets.mask("".join(json.dumps(item) + "\n" for item in retained.values()).encode())
    entry = Capture(
        bytes=len(data),
        sources=[digest_file(file) for file in files],
        retained=digest(data),
        items=len(retained),
        malformed=skipped.total(),
    )
    return entry, data


def _why_unavailable(files: list[Path]) -> str | None:
    if not files:
        return "the client left no transcript"
    if any(file.resolve() != file or not file.is_file() for file in files):
        return "a transcript is behind a symbolic link"
    if any(file.stat().st_size > MAX_BYTES for file in files):
        return f"a transcript is over {MAX_BYTES >> 20} MiB"
    return None
