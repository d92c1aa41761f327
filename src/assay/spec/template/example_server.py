"""A tiny MCP server with no dependencies, for the example study. Delete both when you like."""

import json
import sys
from typing import Any

ORDERS = [{"id": n, "item": f"part {n * 7}", "open": n % 3 == 0} for n in range(100)]
TOOL = {
    "name": "list_orders",
    "description": "Lists the orders. With summary, only counts them.",
    "inputSchema": {"type": "object", "properties": {"summary": {"type": "boolean"}}},
}


def respond(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        info = {"serverInfo": {"name": "example", "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": {"protocolVersion": params["protocolVersion"], **info}}
    if method == "tools/list":
        return {"result": {"tools": [TOOL]}}
    if method == "tools/call":
        counts = {"total": len(ORDERS), "open": sum(1 for order in ORDERS if order["open"])}
        data = counts if params.get("arguments", {}).get("summary") else {"orders": ORDERS}
        return {"result": {"content": [{"type": "text", "text": json.dumps(data)}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            response = respond(request["method"], request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **response}), flush=True)
