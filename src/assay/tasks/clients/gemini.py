"""Reads the sessions of Gemini CLI.

The file is a log of edits to the history. What an edit removes or masks was paid for all the same,
so it is kept as it first stood.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from assay.base.json_lines import REPEATED, UNKNOWN, counting_broken, records
from assay.base.schema import Json
from assay.measure.receipts.format import Usage
from assay.tasks.clients.gemini_calls import MASKED, name_servers, use_of
from assay.tasks.task import ModelResponse, ToolUse
from assay.tasks.transcript import Transcript
from assay.tasks.turns import Turns, string, text_in

INJECTED = ("<session_context>", "<hook_context>", "<state_snapshot>", "System: ")
FOLDER_NAME = re.compile(r"[\w-]{1,200}")
NUDGE = "Please continue."  # the client's own words to a model that stopped early


def recognises(record: Json) -> bool:
    match record:
        case {"sessionId": str(), "projectHash": str()} | {"type": "gemini", "id": str()}:
            return True
    return False


def read(path: Path, seen: set[str]) -> Iterator[Transcript]:
    """Yields the file's conversation, and then those of its sub-agents."""
    if str(path.resolve()) in seen:  # a sub-agent's file, named beside its parent's
        return
    seen.add(str(path.resolve()))
    transcript = Transcript(path, "gemini")
    session = _Session(path, transcript.skipped)
    for record in records(path, transcript.skipped):
        with counting_broken(transcript.skipped):
            session.add(record)
    name_servers([use for task in session.turns.tasks for use in task.uses])
    for task in session.turns.tasks:
        last = task.responses[-1]
        if last.said and not last.uses:
            task.answer = last.said
    # A session that is resumed from the older format is copied into a new file.
    responses = {f"gemini {name}": response for name, response in session.responses.items()}
    repeats = [response for name, response in responses.items() if name in seen]
    seen.update(responses)
    if repeats:
        transcript.skipped[REPEATED] += len(repeats)
    transcript.is_subagent = session.is_subagent
    transcript.tasks = session.turns.without(repeats)
    yield transcript
    if FOLDER_NAME.fullmatch(session.id) and not session.is_subagent:
        folder = path.resolve().with_name(session.id)
        for file in sorted(folder.glob("*.jsonl")):
            if file.is_file() and file.resolve().parent == folder:
                yield from read(file, seen)


class _Session:
    def __init__(self, path: Path, skipped: Counter[str]) -> None:
        self.turns = Turns()
        self.responses: dict[str, ModelResponse] = {}
        self.id = ""
        self.is_subagent = False
        self._path = path
        self._skipped = skipped
        self._known: set[str] = set()
        self._history: set[str] = set()
        self._masked: set[str] = set()
        self._uses: dict[str, dict[str, ToolUse]] = {}  # by the ids of message and call

    def add(self, record: Json) -> None:
        match record:
            case {"$rewindTo": _}:
                self._start_anew()
            case {"$set": {"messages": messages}}:
                self._replace_history(messages)
            case {"$set": _}:
                pass
            case {"$patch": patch}:
                removed = self._history.intersection(patch.get("removeIds") or ())
                self._history -= removed
                if removed:
                    self._start_anew()
                for update in patch.get("updates") or ():
                    self._note_masking(update["id"], update)
            case {"sessionId": str(session_id)}:
                self.id = session_id
                self.is_subagent = record.get("kind") == "subagent"
                if "messages" in record:  # the older format, which is one object
                    self._replace_history(record["messages"])
            case {"id": _, "type": _}:
                self._add_message(record)
            case _:
                self._skipped[UNKNOWN] += 1

    def _start_anew(self) -> None:
        self.turns.starts_anew = True
        self.turns.prompt = None  # it was rewound, or is a copy of one that compaction kept

    def _replace_history(self, messages: list[Json]) -> None:
        kept = set()
        for message in messages:
            with counting_broken(self._skipped):
                kept.add(message["id"])
                if message["id"] not in self._known:
                    self._add_message(message)
                else:
                    self._note_masking(message["id"], message)
        if self._history - kept:
            self._start_anew()
        self._history &= kept

    def _note_masking(self, name: str, edited: Json) -> None:
        """Notes that the history has shrunk, if the edit is the first to mask this message."""
        if name not in self._masked and MASKED in str(edited):
            self._masked.add(name)
            self.turns.starts_anew = True

    def _add_message(self, message: Json) -> None:
        name, kind = string(message["id"]), message["type"]
        if kind not in ("user", "gemini"):  # the others are notices on the user's screen
            return
        text = text_in(message.get("content"))
        if kind == "gemini" and not _is_made_up(message):
            self._add_response(name, message, text)
        elif name not in self._known:
            self.turns.told.append(text)
            if kind == "user" and _is_prompt(message, text):
                # The content also holds the files that the user named with @.
                self.turns.prompt = text_in(message.get("displayContent")) or text
        self._known.add(name)
        self._history.add(name)

    def _add_response(self, name: str, message: Json, text: str) -> None:
        usage = _usage(message["tokens"]) if message.get("tokens") else None
        if name not in self.responses:
            model = message.get("model")
            self.responses[name] = self.turns.respond(string(model) if model else None)
        response = self.responses[name]
        response.said = text
        response.usage = usage or response.usage
        uses = self._uses.setdefault(name, {})
        for call in message.get("toolCalls") or ():
            earlier = uses.get(call["id"])
            if earlier is None or earlier.shown is None:
                uses[call["id"]] = use_of(call, self._path)
                response.uses = list(uses.values())


def _is_made_up(message: Json) -> bool:
    """Whether the client wrote this in the model's name, as it does after compaction."""
    is_recorded = message.get("model") or message.get("tokens") or message.get("toolCalls")
    return not is_recorded and isinstance(message.get("content"), list)


def _is_prompt(message: Json, text: str) -> bool:
    parts = message["content"]
    if isinstance(parts, list) and any("functionResponse" in part for part in parts):
        return False
    return bool(text) and text != NUDGE and not text.lstrip().startswith(INJECTED)


def _usage(tokens: Json) -> Usage:
    return Usage(
        input=int(tokens["input"]) + int(tokens.get("tool") or 0),
        cached=int(tokens.get("cached") or 0),
        cache_write=0,
        output=int(tokens["output"]) + int(tokens.get("thoughts") or 0),
    )
