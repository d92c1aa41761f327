"""A synthetic session of 200 unknowns, and the oracle of the paging study."""

import hashlib
import json
from pathlib import Path
from typing import Any

SUBJECTS = ("header field", "export", "string table", "entry point", "resource")


def write_session(path: Path) -> None:
    """Up to three revisions of each unknown, in neither id nor revision order."""
    records = [
        {
            "unknown_id": f"unk_{hashlib.sha256(str(n).encode()).hexdigest()[:16]}",
            "revision": revision,
            "status": "investigating" if revision > 1 else "open",
            "question": f"What reads {SUBJECTS[n % 5]} {n}, and when?",
            "probes": [f"Trace caller {k} of {SUBJECTS[n % 5]} {n}." for k in range(4 * revision)],
        }
        for revision in (2, 3, 1)
        for n in range(200)
        if revision <= 1 + n % 3
    ]
    path.write_bytes(json.dumps({"unknowns": records}).encode())


def first_heads(path: Path, params: dict[str, Any]) -> dict[str, Any]:
    records = json.loads(path.read_bytes())["unknowns"]
    ids = sorted({record["unknown_id"] for record in records})
    heads = [
        max((it for it in records if it["unknown_id"] == wanted), key=lambda it: it["revision"])
        for wanted in ids[: params["count"]]
    ]
    return {"heads": heads, "total": len(ids)}
