"""An MCP server that says what a JSON file tells it to: `python server.py FILE`.

The file has `instructions`, `tools`, and `responses`, which answer the calls in order.
"""

import json
import sys
from pathlib import Path
from typing import Any


def serve(script: dict[str, Any]) -> None:
    responses = iter(script["responses"])
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        response: dict[str, Any]
        match request.get("method"):
            case "initialize":
                greeting = {
                    "protocolVersion": request["params"]["protocolVersion"],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "scripted", "version": "1"},
                }
                if script["instructions"]:
                    greeting["instructions"] = script["instructions"]
                response = {"result": greeting}
            case "tools/list":
                response = {"result": {"tools": script["tools"]}}
            case "tools/call":
                response = next(responses)
            case _:
                response = {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **response}), flush=True)


if __name__ == "__main__":
    serve(json.loads(Path(sys.argv[1]).read_text()))
