"""A server on the official SDK. With a port it speaks Streamable HTTP, and may want a token."""

import os
import sys

import uvicorn
from mcp.server import MCPServer
from starlette.responses import Response

server = MCPServer("sdk-server")


@server.tool()
def words(count: int) -> str:
    """Says a word many times."""
    return " word" * count


def guarded(app):
    async def check(scope, receive, send):
        shown = dict(scope.get("headers", ())).get(b"authorization", b"").decode()
        allowed = scope["type"] != "http" or shown == os.environ.get("WANTS", "")
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    return check


if len(sys.argv) > 1:
    app = server.streamable_http_app(json_response="json" in sys.argv)
    uvicorn.run(guarded(app), host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
else:
    server.run()
