"""A small MCP server that starts in milliseconds, and misbehaves as FAULT says.

It appends its scratch folder to the file that STARTS names, once for each start.
"""

import json
import os
import signal
import sys
import time

FAULT = os.environ.get("FAULT", "")
ROWS = [{"id": n, "note": f"row number {n} of the table"} for n in range(50)]
STATELESS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
WINDOW = {"offset": {"type": "integer"}, "limit": {"type": "integer"}}
TOOLS = [
    {
        "name": "rows",
        "description": "Rows of the table.",
        "inputSchema": {
            "type": "object",
            "$ref": "#/$defs/window",
            "$defs": {"window": {"properties": WINDOW}},
        },
        "outputSchema": {"type": "object", "properties": {"total": {"type": "integer"}}},
    },
    {
        "name": "echo",
        "description": "Returns the result that it is given.",
        "inputSchema": {"type": "object", "properties": {"result": {"type": "object"}}},
    },
    {
        "name": "run",
        "description": "Runs Python, and returns its `value`.",
        "inputSchema": {"type": "object", "properties": {"code": {"type": "string"}}},
    },
]


def out(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send(**message):
    out(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def both(data):
    return {"content": [{"type": "text", "text": json.dumps(data)}], "structuredContent": data}


def call(name, args, request):
    if name == "echo":
        return args["result"]
    if name == "run":
        scope = {**globals(), "request": request, "value": None}
        exec(args["code"], scope)
        return both({"value": scope["value"]})
    start = args.get("offset", 0)
    end = start + args.get("limit", len(ROWS))
    following = end if end < len(ROWS) else None
    return both({"id": "ev_1", "items": ROWS[start:end], "total": len(ROWS), "next": following})


def answer(request):
    method, params = request["method"], request.get("params") or {}
    if method == "initialize" and FAULT != "stateless":
        info = {"name": "toy", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "server/discover" and FAULT == "stateless":
        return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    if method == "tools/list":
        page = int(params.get("cursor", 0))
        if FAULT == "no-tools":
            return {"tools": []}
        if FAULT == "stuck-cursor":
            return {"tools": [], "nextCursor": "0"}
        if FAULT == "endless-catalog":
            return {"tools": [], "nextCursor": str(page + 1)}
        if FAULT == "paged-catalog":
            return {"tools": [TOOLS[page]]} | ({"nextCursor": str(page + 1)} if page < 2 else {})
        return {"tools": TOOLS}
    if method == "tools/call" and params["name"] in ("rows", "echo", "run"):
        return call(params["name"], params.get("arguments", {}), request)
    return None


def main():
    if log := os.environ.get("STARTS"):
        with open(log, "a") as file:
            file.write(os.path.dirname(os.getcwd()) + "\n")
    if FAULT == "exit" or os.path.exists(os.environ.get("BROKEN_WHILE", "")):
        sys.exit("toy: no licence file")
    if FAULT == "hang":
        time.sleep(600)
    if FAULT == "stubborn":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request and "method" in request:
            if (result := answer(request)) is not None:
                send(id=request["id"], result=result | (STATELESS if FAULT == "stateless" else {}))
            elif FAULT != "deaf":
                send(id=request["id"], error={"code": -32601, "message": "unknown"})
    if FAULT == "stubborn":
        time.sleep(600)


if __name__ == "__main__":
    main()
