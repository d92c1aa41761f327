"""The calls in a Codex rollout: their names, their results, and what the model was shown."""

import json
import re
from contextlib import suppress

from assay.base.schema import Json
from assay.replies.reply import Call, Reply
from assay.tasks.task import ToolUse
from assay.tasks.turns import string, text_in

# Names have been server__OAI_CODEX_MCP__tool, server__tool and mcp__server__tool.
NAME = re.compile(r"(?:mcp__)?(.+?)__(?:OAI_CODEX_MCP__)?(.+)")
HEADER = re.compile(r"(Script \w+\n)?Wall time:? [\d.]+ seconds\nOutput:\n*")
CLIP = re.compile(r"…\d+ (tokens|chars) truncated…|\[\.\.\. omitted \d+ of \d+ lines \.\.\.\]")
PROTOCOL_ERROR = re.compile(r"Mcp error: (-?\d+): (.*)", re.DOTALL)
# The client's own words, for a call that got no reply.
UNANSWERED = re.compile(r"aborted( by user.*)?|user (rejected|cancelled) MCP tool call")


def use_of(item: Json) -> ToolUse:
    """Returns the call in a response item, with no result yet."""
    name = string(item.get("name") or item["type"].removesuffix("_call"))
    given = item.get("arguments") or item.get("action") or item.get("input") or {}
    if item["type"] == "function_call" and isinstance(given, str):
        with suppress(ValueError):  # a model may write arguments that are not JSON
            given = json.loads(given)
    args = given if isinstance(given, dict) else {"input": given}
    namespace = item.get("namespace") or ""
    if namespace.startswith("mcp__"):
        return ToolUse(namespace.removeprefix("mcp__").removesuffix("__"), Call(name, args))
    if parts := NAME.fullmatch(name):
        return ToolUse(parts[1], Call(parts[2], args))
    return ToolUse(None, Call(name, args))


def note_result(use: ToolUse, event: Json) -> None:
    """Takes the server's reply from the event that ends a call."""
    use.is_partial = False
    match event:
        case {"result": dict(result)}:
            use.reply = Reply({"result": result})
            if _is_preview(use.reply):
                use.is_partial = True
                if use.shown:
                    use.reply = _reply_in(use.shown)
        case {"error": {"message": str(message)}} if not UNANSWERED.fullmatch(message):
            error: Json = {"message": message}
            if sent := PROTOCOL_ERROR.search(message):
                error = {"code": int(sent[1]), "message": sent[2]}
            use.reply = Reply({"error": error})


def note_output(use: ToolUse, output: object) -> None:
    """Takes what the model was shown, which stands in for a reply that the file lacks."""
    if isinstance(output, dict):
        output = output["content"]
    use.shown = text_in(output)
    has_whole_reply = use.reply is not None and not use.is_partial
    clip = CLIP.search(use.shown)
    # A server may write the same mark itself.
    use.clipped = bool(clip and not (has_whole_reply and use.reply and clip[0] in use.reply.text))
    is_unanswered = UNANSWERED.fullmatch(HEADER.sub("", use.shown, count=1))
    if use.server and not has_whole_reply and not is_unanswered:
        use.is_partial = use.is_partial or use.clipped
        use.reply = _reply_in(use.shown)


def _is_preview(reply: Reply) -> bool:
    """Whether Codex kept only the two ends of a long result's JSON, as one text block."""
    return reply.text.startswith('{"content":') and CLIP.search(reply.text) is not None


def _reply_in(shown: str) -> Reply:
    header = HEADER.match(shown)
    text = shown[header.end() :] if header else shown
    # Older versions give the model the JSON of the content blocks.
    if text.startswith(('[{"type":"text"', '[{"text":')):
        with suppress(ValueError):
            blocks = json.loads(text)
            if all(isinstance(block, dict) and "type" in block for block in blocks):
                return Reply({"result": {"content": blocks}})
    return Reply({"result": {"content": [{"type": "text", "text": text}]}})
