"""Turns what a tool returns into an MCP result that fits in a frame."""

import json

from mcp_types import CallToolResult, RequestId, TextContent

from assay_server.errors import ToolError
from assay_server.evidence import Json

# The TypeScript SDK's stdio buffer: a longer frame would end the client's session.
MAX_FRAME_BYTES = 10 * 2**20
# Room for what the SDK wraps around a result, in any protocol revision.
ENVELOPE_BYTES = 256


def success(data: Json, request_id: RequestId | None) -> CallToolResult:
    text = _text(data)
    room = MAX_FRAME_BYTES - ENVELOPE_BYTES - len(json.dumps(request_id))
    # A frame holds the data twice, so the first test spares serialising what cannot fit.
    if 2 * len(text) <= room:
        result = _result(data, text, is_error=False)
        if len(result.model_dump_json(by_alias=True, exclude_unset=True).encode()) <= room:
            return result
    raise ToolError(
        "reply_too_large",
        f"The reply would pass {MAX_FRAME_BYTES >> 20} MiB. The Evidence is retained: read a "
        "summary or small pages with inspect_analysis_view, or use export_evidence_bundle.",
        data.get("evidence_id"),
    )


def failure(error: ToolError) -> CallToolResult:
    return _result(error.failure, _text(error.failure), is_error=True)


def _text(data: Json) -> str:
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False)


def _result(data: Json, text: str, *, is_error: bool) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=data, is_error=is_error
    )
