"""The headers that Streamable HTTP asks of a client, some of which the server's replies set."""

from typing import Any

import httpx2
from mcp.shared import inbound
from mcp_types import PROTOCOL_VERSION_META_KEY

from assay.base.schema import Json
from assay.measure.receipts.conversation import tools_in
from assay.replies.reply import Reply

SESSION_HEADER = "mcp-session-id"


class Headers:
    def __init__(self, given: dict[str, str]) -> None:
        self.common = {
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
        } | given
        self._schemas: dict[str, Any] = {}  # by tool: one may ask for an argument as a header

    @property
    def has_session(self) -> bool:
        return SESSION_HEADER in self.common

    def of(self, message: Json) -> dict[str, str]:
        """The stateless revision repeats parts of a request in its headers."""
        params = message.get("params") or {}
        version = (params.get("_meta") or {}).get(PROTOCOL_VERSION_META_KEY)
        if not version:
            return self.common
        headers = self.common | {
            inbound.MCP_PROTOCOL_VERSION_HEADER: version,
            inbound.MCP_METHOD_HEADER: message["method"],
        }
        if name := params.get(inbound.NAME_BEARING_METHODS.get(message["method"])):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            wanted = inbound.x_mcp_header_map(self._schemas.get(name, {}))
            headers |= inbound.mcp_param_headers(wanted, params.get("arguments") or {})
        return headers

    def learn_session(self, response: httpx2.Response) -> None:
        if response.is_success and SESSION_HEADER in response.headers:
            self.common[SESSION_HEADER] = response.headers[SESSION_HEADER]

    def learn(self, reply: Reply) -> None:
        version = reply.result.get("protocolVersion")
        if isinstance(version, str):
            self.common[inbound.MCP_PROTOCOL_VERSION_HEADER] = version
        for tool in tools_in(reply):
            self._schemas[tool.get("name", "")] = tool.get("inputSchema", {})
