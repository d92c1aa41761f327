"""Recovers a server's reply from what Claude Code kept of it."""

import json
import re
from pathlib import Path
from typing import Any

from assay.base.json_lines import MAX_LINE_BYTES
from assay.base.schema import Json
from assay.replies.reply import Reply
from assay.tasks.clients.notices import REPLACED, notice_in
from assay.tasks.task import ToolUse

CUT = re.compile(r"\.\.\. \[\d+ characters truncated\] \.\.\.|\[OUTPUT TRUNCATED - exceeded")
# The client's own errors, for a call that never reached the server.
REFUSED = re.compile(
    r"<tool_use_error>|The user doesn't want to |Permission to use |Claude requested permissions "
)
NO_OUTPUT = re.compile(r"\(\S+ completed with no output\)")
RESOURCE = re.compile(r"\[Resource from \S+ at (?P<uri>\S+)\] (?P<text>.*)", re.DOTALL)
LINK = re.compile(r"\[Resource link: (?P<name>.*)\] (?P<uri>\S+)")
IMAGE_NOTE = "[Image: source: "


def add_result(use: ToolUse, block: Json, record: Json, session: Path) -> None:
    """Fills in a use from its `tool_result` block. `session` is the folder of the side files."""
    content = block.get("content") or []
    use.shown = text_in(content)
    is_replaced = REPLACED.match(use.shown) is not None
    # Some versions flag their own notice as an error.
    is_error = block.get("is_error") is True and not is_replaced
    use.clipped = is_replaced or CUT.search(use.shown) is not None
    if is_error and REFUSED.match(use.shown):
        return

    structured = None
    if use.server is not None and not is_error:
        whole, structured = _kept_beside(record)
        if is_replaced:
            is_kept = whole is not None and not REPLACED.match(text_in(whole))
            content = whole if is_kept else _side_file(session, notice_in(use.shown).file_name)
            if content is None and structured is None:
                use.is_partial = True
                return
        elif NO_OUTPUT.fullmatch(use.shown):
            content = []

    if structured is None and use.clipped and not is_replaced:
        use.is_partial = True
    result: Json = {"content": _as_mcp(content or [])}
    if structured is not None:
        result["structuredContent"] = structured
    if is_error:
        result["isError"] = True
    use.reply = Reply({"result": result})
    if structured is not None and content is None:  # the side file would hold just this
        result["content"] = _as_mcp(use.reply.structured_json)


def text_in(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def within(folder: Path, file: Path) -> bool:
    """Tells whether a file is really in a folder, and no link to somewhere else."""
    return file.is_file() and file.resolve().is_relative_to(folder.resolve())


def _kept_beside(record: Json) -> tuple[Any, Any]:
    """Returns the content before any preview was made of it, and the structured copy."""
    kept = record.get("toolUseResult", record.get("tool_use_result"))
    if isinstance(kept, dict):  # as in a stream
        return kept.get("content"), kept.get("structuredContent")
    return kept, (record.get("mcpMeta") or {}).get("structuredContent")


def _side_file(session: Path, name: str | None) -> str | list[Json] | None:
    """Takes only the file's name from the notice, which a server could have written."""
    if name is None:
        return None
    file = session / "tool-results" / name
    try:
        if not within(session, file) or file.stat().st_size > MAX_LINE_BYTES:
            return None
        text = file.read_bytes().decode(errors="replace")
    except OSError:
        return None
    if re.match(r'\[\s*\{\s*"type":\s*"text",\s*"text":', text):
        blocks: list[Json] = json.loads(text)
        return blocks
    return text


def _as_mcp(content: str | list[Json]) -> list[Json]:
    """Turns the blocks of Anthropic's API back into those of MCP."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    blocks: list[Json] = []
    for block in content:
        match block:
            case {"type": "image", "source": {"data": data, "media_type": kind}}:
                blocks.append({"type": "image", "data": data, "mimeType": kind})
            case {"text": str(text)} if resource := RESOURCE.fullmatch(text):
                blocks.append({"type": "resource", "resource": resource.groupdict()})
            case {"text": str(text)} if link := LINK.fullmatch(text):
                blocks.append({"type": "resource_link", **link.groupdict()})
            case {"text": str(text)} if text.startswith(IMAGE_NOTE):
                continue
            case _:
                blocks.append(block)
    return blocks
