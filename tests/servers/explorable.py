"""A small tracker whose tools lead one to the next. `answer` also serves tests in process."""

import json
import os
import sys
import time

ISSUES = [
    {"project": "web", "iid": 7, "title": "Slow search", "state": "open"},
    {"project": "api", "iid": 31, "title": "Broken login", "state": "open"},
    {"project": "api", "iid": 32, "title": "Stale cache", "state": "closed"},
]
NOTES = {("api", 31): [{"id": 9001, "body": "Seen twice."}]}
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def tool(name, optional=None, read_only=True, **required):
    schema = {"type": "object", "properties": required | (optional or {}), "required": [*required]}
    return {"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": read_only}}


TOOLS = [
    tool("get_note", project=TEXT, issue_iid=NUMBER, note_id=TEXT),
    tool("list_notes", project=TEXT, issue_iid=NUMBER),
    tool("get_issue", project=TEXT, issue_iid=NUMBER),
    tool("search", query=TEXT),
    tool("list_issues", {"state": {"enum": ["open", "closed"]}, "limit": NUMBER, "cursor": TEXT}),
    tool("get_team", org=TEXT, size=NUMBER),
    tool("close_issue", read_only=False, project=TEXT, issue_iid=NUMBER),
]


def answer(name, args):
    """Raises LookupError to refuse."""
    if name == "list_issues":
        rows = [each for each in ISSUES if each["state"] == args.get("state", "open")]
        start = int(args.get("cursor", "at-0")[3:])
        end = start + args.get("limit", 10)
        return {"issues": rows[start:end], "next_cursor": f"at-{end}" if rows[end:] else None}
    if name == "search":
        return [each for each in ISSUES if args["query"] in each["title"]]
    if name == "get_team":
        return {"acme": {"members": ["ada", "bo"][: args["size"]]}}[args["org"]]
    key = args["project"], args["issue_iid"]
    issue = {(each["project"], each["iid"]): each for each in ISSUES}[key]
    if name == "get_note":
        return {str(note["id"]): note for note in NOTES.get(key, [])}[args["note_id"]]
    return NOTES.get(key, []) if name == "list_notes" else issue


def result_of(name, args, answer=answer):
    try:
        data, is_error = answer(name, args), False
    except LookupError as error:
        data, is_error = f"There is no {error}.", True
    text = data if isinstance(data, str) else json.dumps(data)
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def awkward(name, args):
    """The tools that `$MORE` adds, and a log of every call."""
    with open(os.environ["LOG"], "a+") as log:
        log.seek(0)
        is_first = name not in log.read()
        print(os.getpid(), name, file=log)
    if name == "crash":
        sys.exit(1)
    if name == "hang":
        time.sleep(60)
    if name == "busy":
        return "Error: rate limit exceeded. Retry after 0 s." if is_first else ["done"]
    return [os.environ["API_TOKEN"]] if name == "leak" else answer(name, args)


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if request["method"] == "initialize":
            info = {"name": "tracker", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
        elif request["method"] == "tools/list":
            result = {"tools": [*map(tool, os.environ.get("MORE", "").split()), *TOOLS]}
        elif request["method"] == "tools/call":
            params = request["params"]
            result = result_of(params["name"], params.get("arguments") or {}, awkward)
        else:
            continue
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
