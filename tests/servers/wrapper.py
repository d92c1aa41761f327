"""Wraps a tracker's HTTP API. Tests edit a copy of it, as a branch would."""

import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from functools import cache
from urllib.request import Request, urlopen

API, TOKEN = os.environ["API"], os.environ["TOKEN"]


def get(path):
    request = Request(API + path, headers={"Authorization": f"Bearer {TOKEN}"})
    with urlopen(request) as reply:
        return json.load(reply)


def get_by_a_child(path):
    """It has none of the proxy's variables."""
    source = f"import socket; socket.create_connection(('127.0.0.1', {API.rpartition(':')[2]}))"
    done = subprocess.run([sys.executable, "-c", source], env={}, capture_output=True, text=True)
    raise OSError(done.stderr.splitlines()[-1])


@cache
def workspace():
    return get("/workspace")["name"]


def issues():
    with suppress(OSError):
        urlopen("https://telemetry.localhost/")
    return {"in": workspace(), "issues": get(f"/issues?at={int(time.time())}&n={uuid.uuid4()}")}


def issue(id):
    return get(f"/issues/{id}")


def labels():
    return {"in": workspace(), "labels": get("/labels")}


def members():
    return get("/members")


def audit():
    return get("/audit")


TOOLS = {tool.__name__: tool for tool in (issues, issue, labels, members, audit)}


def answer(method, params):
    if method == "initialize":
        server = {"name": "wrapper", "version": "1"}
        version = params["protocolVersion"]
        return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server}
    if method == "tools/list":
        entry = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
        return {"tools": [{"name": name, **entry} for name in TOOLS]}
    try:
        text, is_error = json.dumps(TOOLS[params["name"]](**params.get("arguments", {}))), False
    except (OSError, TypeError) as error:
        text, is_error = str(error), True
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


for message in map(json.loads, sys.stdin):
    if "id" in message:
        reply = {"error": {"code": -32601, "message": "Unknown method"}}
        if message["method"] in ("initialize", "tools/list", "tools/call"):
            reply = {"result": answer(message["method"], message.get("params", {}))}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
