"""Checks the reference server's Evidence against its id, without the server's code."""

import hashlib
import json
from typing import Any


def authentic(data: Any) -> bool:
    """A summary or a page is not the whole content, so it has no id of its own to check."""
    if not isinstance(data, dict):
        return False
    if "evidence" in data:
        return all(map(authentic, data["evidence"]))
    if "delivery" in data or "evidence_id" not in data:
        return True
    content = {key: value for key, value in data.items() if key != "evidence_id"}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return data["evidence_id"] == f"ev_{hashlib.sha256(text.encode()).hexdigest()}"
