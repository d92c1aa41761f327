"""Reads a file of `assay record`.

It holds no prompt, and a pause may be a slow model as well as a new question. So the whole
connection is one task.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from assay.base.errors import AssayError, warn
from assay.base.json_lines import UNKNOWN, counting_broken, records
from assay.base.schema import Json
from assay.measure.receipts.conversation import is_new_page, tools_in
from assay.measure.record.writer import MAX_MESSAGE_BYTES, MIB, VERSION, VERSION_KEY
from assay.replies.reply import RETRY_KEYS, Call, Reply
from assay.spec.metrics import Cli
from assay.tasks.task import ModelResponse, Task, ToolUse
from assay.tasks.transcript import Transcript

# By the name that each gives itself.
CLIENTS: dict[str, Cli] = {
    "claude-code": "claude",
    "codex-mcp-client": "codex",
    "gemini-cli-mcp-client": "gemini",
}
UNNAMED_SERVER = "server"
TOO_LARGE = f"over {MAX_MESSAGE_BYTES // MIB} MiB"


def recognises(record: Json) -> bool:
    return VERSION_KEY in record


def read(path: Path, seen: set[str]) -> Iterator[Transcript]:
    recording = Recording(path)
    skipped = recording.transcript.skipped
    for record in records(path, skipped):
        match record:
            case {"sender": sender, "text": str(text)}:
                if text.strip():
                    with counting_broken(skipped):
                        recording.take_frame(sender, json.loads(text))
            case {"sender": _, "bytes": _}:
                skipped[TOO_LARGE] += 1
            case {"stopped": reason}:
                warn(f"{path} lacks the end of its connection. {reason}")
            case _ if not recognises(record):
                skipped[UNKNOWN] += 1
            case _ if record[VERSION_KEY] != VERSION:
                raise AssayError(f"{path} was recorded by a later Assay. Upgrade to read it.")
    yield recording.finished()


class Recording:
    """Matches the client's requests with their replies. The server's requests have other ids."""

    def __init__(self, path: Path) -> None:
        self.transcript = Transcript(path, client=None)
        self._server = UNNAMED_SERVER
        self._responses: list[ModelResponse] = []
        self._calls: dict[object, ToolUse] = {}  # by id, until answered
        self._listings: dict[object, bool] = {}  # by id: whether it asks for a first page
        self._interim: list[ToolUse] = []  # that the client is to send again
        self._last_call: object = None

    def take_frame(self, sender: str, frame: Json | list[Json]) -> None:
        for message in frame if isinstance(frame, list) else [frame]:
            with counting_broken(self.transcript.skipped):
                if sender == "client":
                    self._take_request(message)
                elif "method" not in message:
                    self._take_reply(Reply(message))

    def finished(self) -> Transcript:
        if self._responses:
            # The model was asked once more, and so was given the last replies too.
            tools = self.transcript.tools or []
            task = Task("", [*self._responses, ModelResponse()], tools=tools)
            for use in task.uses:
                use.server, use.tools = self._server, tools
            self.transcript.tasks.append(task)
        return self.transcript

    def _take_request(self, message: Json) -> None:
        params = message.get("params") or {}
        if name := _name_in(params, "clientInfo"):
            self.transcript.client = CLIENTS.get(name)
        match message.get("method"):
            case "tools/call" if self._interim and RETRY_KEYS & params.keys():
                self._calls[message["id"]] = self._interim.pop(0)
                self._last_call = message["id"]
            case "tools/call":
                self._take_call(message["id"], Call(params["name"], params.get("arguments") or {}))
            case "tools/list":
                self._listings[message["id"]] = params.get("cursor") is None
            case "notifications/cancelled":
                self._calls.pop(params.get("requestId"), None)

    def _take_call(self, id_: object, call: Call) -> None:
        if not isinstance(call.tool, str) or not isinstance(call.args, dict):
            raise TypeError("not a call")
        # A call that does not wait for the one before came in the same response of the model.
        is_parallel = self._last_call in self._calls
        use = self._calls[id_] = ToolUse(self._server, call)
        self._last_call = id_
        if not is_parallel:
            self._responses.append(ModelResponse())
        self._responses[-1].uses.append(use)

    def _take_reply(self, reply: Reply) -> None:
        id_ = reply.message["id"]
        self._server = _name_in(reply.result, "serverInfo") or self._server
        if id_ in self._calls and reply.is_interim:
            self._interim.append(self._calls.pop(id_))
        elif id_ in self._calls:
            self._calls.pop(id_).reply = reply
        elif id_ in self._listings:
            earlier = [] if self._listings.pop(id_) else self.transcript.tools or []
            if not reply.error and (not earlier or is_new_page(reply, earlier)):
                self.transcript.tools = earlier + tools_in(reply)


def _name_in(body: Json, key: str) -> str | None:
    """Returns a side's name, which the stateless revision moves from the handshake to `_meta`."""
    match body.get(key) or (body.get("_meta") or {}).get(f"io.modelcontextprotocol/{key}"):
        case {"name": str(name)}:
            return name
    return None
