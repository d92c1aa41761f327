"""All that a reply holds besides its text and its structured copy, as data to compare."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from assay.base.files import digest
from assay.base.schema import Json
from assay.replies.parsed import Parsed
from assay.replies.reply import Reply

ATTACHMENTS = "(attachments)"
BLOCKS = "(blocks)"
RESULT = "(result)"
ERROR = "(error)"
COPIES = ("content", "structuredContent")
DEFAULTS = {"isError": False, "resultType": "complete"}


def envelope(pages: Sequence[Reply], with_order: bool) -> Parsed:
    """`with_order` keeps how text and attachments take turns, as captions and images do."""
    blocks = [block for reply in pages for block in reply.blocks]
    attachments: dict[str, list[Json]] = {}
    for block in blocks:
        if block.get("type") != "text":
            attachments.setdefault(str(block.get("type")), []).append(_fields(block))
    texts = [_fields(block) for block in blocks if block.get("type") == "text"]
    own = {f"block {number}": each for number, each in enumerate(texts, 1) if each}
    error = pages[0].message.get("error")
    data: Json = {
        ATTACHMENTS: attachments,
        # Blocks that differ only in their text may be split or joined.
        BLOCKS: own if any(each != texts[0] for each in texts) else next(iter(texts), {}),
        RESULT: {
            key: value
            for key, value in pages[0].result.items()
            if key not in COPIES and (key, value) not in DEFAULTS.items()
        },
        ERROR: error | {"message": None} if isinstance(error, dict) else {},
    }
    if with_order:
        data["(order)"] = ", ".join(kind for kind, _ in groupby(kinds_of(pages)))
    return Parsed("json", {key: value for key, value in data.items() if value}, "")


def kinds_of(pages: Sequence[Reply]) -> list[str]:
    return [str(block.get("type")) for reply in pages for block in reply.blocks]


def _fields(block: Json) -> Json:
    """Leaves out the text, which is compared with the rest, and shortens bytes to their digest."""
    fields: dict[str, Any] = {}
    for key, value in block.items():
        if key == "resource" and isinstance(value, dict):
            fields |= _fields(value)
        elif key in ("data", "blob") and isinstance(value, str):
            size = len(value.rstrip("=")) * 3 // 4
            fields[key] = f"{size} bytes ({digest(ascii(value).encode())[:16]})"
        elif key not in ("type", "text"):
            fields[key] = value
    return fields
