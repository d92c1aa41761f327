"""Gathers the records of one agent into questions and responses."""

import re
from pathlib import Path

from assay.base.json_lines import REPEATED, UNKNOWN
from assay.base.schema import Json
from assay.measure.clients.claude import spelt
from assay.measure.models.apis.anthropic import SEARCH_TOOL
from assay.replies.reply import Call
from assay.tasks.clients.claude.results import add_result, text_in
from assay.tasks.clients.claude.usage import extras_in, usage_in
from assay.tasks.task import ModelResponse, Task, ToolUse
from assay.tasks.transcript import Transcript

# Records that hold nothing of the conversation which the others lack.
BOOKKEEPING = """
    agent-name ai-title api-request api-request-blob api-request-route api-request-shape atis-latch
    call-started cost-state custom-title file-history-snapshot last-prompt mode permission-mode
    pr-link progress queue-operation rate_limit_event stream_event summary system tool_progress
    tools-used
""".split()  # noqa: SIM905
MCP_TOOL = re.compile(r"mcp__(?P<server>.+?)__(?P<tool>.+)")
# What the client puts in a user's message, before anything that was typed.
INJECTED = re.compile(
    r"(?:\s*<(system-reminder|task-notification|(?:ide_|local-command-|bash-)[\w-]+)>.*?</\1>)*"
    r"\s*(?:\[Request interrupted by user[^]]*\])?",
    re.DOTALL,
)
SLASH_COMMAND = re.compile(r"<command-(?:name|args)>([^<]*)")
NOT_TYPED = ("isMeta", "isCompactSummary", "isSynthetic")


class AgentLog:
    """Gathers one agent's records into its transcript."""

    def __init__(self, transcript: Transcript, session: Path) -> None:
        self.transcript = transcript
        self._session = session
        self._responses: dict[object, ModelResponse] = {}
        self._uses: dict[str, ToolUse] = {}
        self._tool_names: dict[tuple[str | None, str], str] = {}
        self._latest: ModelResponse | None = None
        # Records form a tree. For each, this holds the last response on the way to it.
        self._last_before: dict[str, ModelResponse | None] = {}
        # What the next response will follow.
        self._prompt: str | None = ""
        self._told: list[str] = []
        self._starts_anew = False

    def take(self, record: Json, seen: set[str]) -> str | None:
        """Takes in one record. Returns the reason, if it is left out."""
        uuid = record.get("uuid")
        if uuid in seen:
            if uuid not in self._last_before:  # a fork's history, which another file gave
                self._starts_anew = True
            return REPEATED
        before = self._last_before.get(record.get("parentUuid", ""), self._latest)
        if record.get("parentUuid", "") is None:
            before = None
        if uuid:
            seen.add(uuid)
            self._last_before[uuid] = before

        match record:
            case {"type": "assistant", "message": {"model": "<synthetic>"}}:
                pass  # the client's own words, such as an error of the API
            case {"type": "assistant"}:
                response = self._take_response(record, is_rewound=before is not self._latest)
                if uuid:
                    self._last_before[uuid] = response
            case {"type": "user"}:
                self._take_user(record)
            case {"type": "attachment"}:
                self._take_attachment(record)
            case {"type": "system", "subtype": "compact_boundary"}:
                self._starts_anew = True
                self._told = []
            case {"type": "system", "subtype": "init"}:
                self.transcript.is_stream = True
                names = record.get("tools") or []
                self._take_offer(names, are_deferred=SEARCH_TOOL in names)
            case {"type": "result"}:
                self._take_result(record)
            case _ if record.get("type") not in BOOKKEEPING:
                return UNKNOWN
        return None

    def take_report(self, report: Json) -> None:
        """Takes in a sub-agent's last response, which a stream has only as a result."""
        if self._latest and self._latest.uses:
            message = report | {"model": self._latest.model}
            self._take_response({"message": message}, is_rewound=False)

    def restore_tool_names(self) -> None:
        """A call has `db_rows` for the server's `db.rows`, and a later record the true name."""
        for use in self._uses.values():
            if tool := self._tool_names.get((use.server, use.call.tool)):
                use.call = Call(tool, use.call.args)

    def _take_response(self, record: Json, is_rewound: bool) -> ModelResponse:
        """Takes in one of the lines of a response, of which there is one for each block."""
        message = record["message"]
        content = message["content"]
        said = text_in(content)
        usage = usage_in(message["usage"]) if message.get("usage") else None
        uses = _uses_in(record)
        if tool := record.get("attributionMcpTool"):
            self._tool_names[spelt(record["attributionMcpServer"]), spelt(tool)] = tool

        key = message.get("id") or object(), record.get("requestId")
        if key not in self._responses:
            self._responses[key] = self._begin_response(is_rewound)
        response = self._responses[key]
        response.model = str(message["model"]) if message.get("model") else response.model
        if usage and (not response.usage or usage.output >= response.usage.output):
            response.usage, response.extras = usage, extras_in(message["usage"])
        for block in _blocks(content, "thinking"):
            if (thought := str(block.get("thinking") or "")) not in response.thought:
                response.thought += thought
        if said and said != response.said:
            response.said = f"{response.said}\n{said}" if response.said else said
        for use_id, use in uses.items():
            if not any(self._uses.get(use_id) is known for known in response.uses):
                self._uses[use_id] = use
                response.uses.append(use)
        if response is self._latest:
            self.transcript.tasks[-1].answer = None if response.uses else response.said or None
        return response

    def _begin_response(self, is_rewound: bool) -> ModelResponse:
        # A prompt that no response follows, such as /clear, is no question.
        if self._prompt is not None:
            self.transcript.tasks.append(Task(self._prompt))
        response = ModelResponse(
            told="\n".join(self._told), starts_anew=self._starts_anew or is_rewound
        )
        self.transcript.tasks[-1].responses.append(response)
        self._latest = response
        self._prompt = None
        self._told = []
        self._starts_anew = False
        return response

    def _take_user(self, record: Json) -> None:
        content = record["message"]["content"]
        text = text_in(content)
        results = _blocks(content, "tool_result")
        for block in results:
            # What a record keeps beside its results cannot be shared out among several.
            beside = record if len(results) == 1 else {}
            add_result(self._uses[block["tool_use_id"]], block, beside, self._session)
        if text:
            self._told.append(text)
        if not results and not any(record.get(flag) for flag in NOT_TYPED):
            self._prompt = _typed_in(text) or self._prompt

    def _take_attachment(self, record: Json) -> None:
        told = [text_in(part["content"]) for part in record.get("rendered") or []]
        attachment = record["attachment"]
        if attachment["type"] == "queued_command":  # typed while the model worked
            text = text_in(attachment["prompt"])
            self._prompt = _typed_in(text) or self._prompt
            told = told or [text]
        elif attachment["type"] == "deferred_tools_delta":
            self._take_offer(attachment.get("addedNames") or [], are_deferred=True)
        self._told += told

    def _take_offer(self, names: list[str], are_deferred: bool) -> None:
        named = filter(None, map(MCP_TOOL.fullmatch, names))
        offered = [*self.transcript.offered, *((one["server"], one["tool"]) for one in named)]
        self.transcript.offered = list(dict.fromkeys(offered))
        self.transcript.defers_tools |= are_deferred

    def _take_result(self, record: Json) -> None:
        """Takes in the record that ends a question in a stream."""
        if self._prompt is None:
            self._prompt = ""
            # A stream's responses hold placeholders for their output. Only this total is true.
            responses = self.transcript.tasks[-1].responses
            last = responses[-1]
            if last.usage and record.get("usage"):
                others = sum(each.usage.output for each in responses[:-1] if each.usage)
                rest = usage_in(record["usage"]).output - others
                last.usage = last.usage.model_copy(update={"output": max(rest, last.usage.output)})


def _blocks(content: str | list[Json], kind: str) -> list[Json]:
    if isinstance(content, str):
        return []
    return [block for block in content if block["type"] == kind]


def _uses_in(record: Json) -> dict[str, ToolUse]:
    # A stream has the server's own name for a tool beside the call.
    names = {meta["id"]: meta.get("tool_name") for meta in record.get("tool_use_meta") or []}
    uses = {}
    for block in _blocks(record["message"]["content"], "tool_use"):
        args = dict(block["input"])
        if named := MCP_TOOL.fullmatch(block["name"]):
            tool = str(names.get(block["id"]) or named["tool"])
            uses[block["id"]] = ToolUse(named["server"], Call(tool, args))
        else:
            uses[block["id"]] = ToolUse(None, Call(block["name"], args))
    return uses


def _typed_in(text: str) -> str:
    """Returns what the user typed of a message, if anything."""
    typed = INJECTED.sub("", text, count=1).strip()
    if typed.startswith("<command-"):
        return " ".join(SLASH_COMMAND.findall(typed)).strip()
    return typed
