"""Finds what a server's reply does that only some clients accept."""

from assay.base.schema import Json
from assay.measure.receipts.conversation import tools_in
from assay.measure.receipts.format import Quirk
from assay.replies.reply import Reply

DRAFT_REVISION = "2024-10-07"
FIRST_REVISION = "2024-11-05"
LONGEST_NAME = 114  # Claude Code leaves out a tool whose name has over 128 with its prefix
NO_HANDSHAKE = (-32601, -32022)  # the errors for an unknown method, and for an unknown revision


def quirks_in(reply: Reply, method: str) -> set[Quirk]:
    message = reply.message
    checks: dict[Quirk, bool] = {
        "unmarked": "jsonrpc" not in message,
        "null_error": message.get("error", "absent") is None,
        "extra_key": not message.keys() <= {"jsonrpc", "id", "result", "error"},
    }
    if method == "initialize":
        error = message.get("error")
        checks["stateless_only"] = isinstance(error, dict) and error.get("code") in NO_HANDSHAKE
        checks["draft_revision"] = reply.result.get("protocolVersion") == DRAFT_REVISION
    elif method == "tools/list":
        checks |= _catalog_checks(reply)
    elif method == "tools/call" and reply.is_interim:
        checks["asks_for_input"] = bool(reply.result.get("inputRequests"))
    elif method == "tools/call" and "result" in message:
        checks["no_content"] = "content" not in reply.result
        checks["null_in_result"] = any(map(_has_null, [reply.result, *reply.blocks]))
    return {quirk for quirk, is_there in checks.items() if is_there}


def _catalog_checks(page: Reply) -> dict[Quirk, bool]:
    tools = tools_in(page)
    schemas = [tool.get("inputSchema") for tool in tools]
    return {
        "long_name": any(len(str(tool.get("name"))) > LONGEST_NAME for tool in tools),
        "paged_catalog": bool(page.result.get("nextCursor")),
        "empty_cursor": page.result.get("nextCursor") == "",
        "null_in_catalog": any(map(_has_null, [page.result, *tools])),
        "untyped_schema": any(isinstance(each, dict) and "type" not in each for each in schemas),
    }


def _has_null(fields: Json) -> bool:
    return any(value is None for value in fields.values())
