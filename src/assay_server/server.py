"""Serves the catalog's tools over stdio, for one session."""

import anyio
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp_types import CallToolRequestParams, CallToolResult, ListToolsResult, PaginatedRequestParams

from assay_server import __version__, replies
from assay_server.catalog import TOOLS
from assay_server.errors import ToolError
from assay_server.evidence import Store


async def serve(store: Store) -> None:
    tools = {tool.name: tool for tool in TOOLS}
    # Tools run in a thread so that pings are answered, and in turn so the store needs no lock.
    in_turn = anyio.CapacityLimiter(1)

    async def list_tools(
        context: ServerRequestContext, request: PaginatedRequestParams | None
    ) -> ListToolsResult:
        return ListToolsResult(tools=[tool.describe() for tool in TOOLS])

    async def call_tool(
        context: ServerRequestContext, request: CallToolRequestParams
    ) -> CallToolResult:
        try:
            if request.name not in tools:
                raise ToolError("unknown_tool", f"Choose from: {', '.join(tools)}.")
            data = await anyio.to_thread.run_sync(
                tools[request.name].call, request.arguments or {}, store, limiter=in_turn
            )
            return replies.success(data, context.request_id)
        except ToolError as error:
            return replies.failure(error)

    server = Server(
        "assay-server", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())
