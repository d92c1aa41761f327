"""Records every frame between client and server, and names what is wrong with a bad one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from assay.base.schema import Json
from assay.base.secrets import Secrets
from assay.measure.protocol.framing import Piece
from assay.measure.protocol.outcome import Outcome
from assay.measure.protocol.quirks import quirks_in
from assay.measure.receipts.entries import Note
from assay.measure.receipts.format import GREETINGS, Edit, Frame, Kind, Quirk, Sender, Status
from assay.measure.receipts.journal import Journal
from assay.measure.receipts.parse import TOO_DEEP, parse_frame
from assay.replies.reply import RETRY_KEYS, Reply, compact

MAX_FRAMES = 50_000
MAX_NOISE_BYTES = 16 * 2**20
MAX_TRIAL_BYTES = 2**30
OTHER: dict[Sender, Sender] = {"client": "server", "server": "client"}
REPLY_ID = re.compile(rb'"id"\s*:\s*"?([\w-]+)')


@dataclass(frozen=True)
class Recorded:
    """A message that has been recorded."""

    message: Json
    frame: int
    """Its index among the receipt's frames."""
    answers: str | None
    """For a reply, the method of its request."""
    tool: str | None = None
    """For the reply to a call, the tool that was called."""


class OpenRequest(NamedTuple):
    id: Any
    frame: int
    method: str
    tool: str | None
    first_frame: int
    """That of its first sending, if interim replies have had it sent again."""


class Recorder:
    def __init__(
        self, journal: Journal, outcome: Outcome, secrets: Secrets, max_reply_bytes: int
    ) -> None:
        self.max_reply_bytes = max_reply_bytes
        self.greeted = False  # whether the server has answered a greeting
        self.quirks: set[Quirk] = set()
        self._journal = journal
        self._outcome = outcome
        self._secrets = secrets
        self._repeat = 0
        self._frames = 0
        self._bytes = 0
        self._noise_bytes = 0
        self._last_noise = b""
        self._unended_bytes = 0
        self._open: dict[tuple[Sender, str], OpenRequest] = {}  # by sender and id
        self._answered: set[tuple[Sender, str]] = set()
        self._interim: list[OpenRequest] = []  # calls that the client is to send again
        self._has_called = False
        self._stray: tuple[Status, str] | None = None  # since the last request was answered

    @property
    def flooded(self) -> bool:
        return (
            self._frames > MAX_FRAMES
            or self._noise_bytes > MAX_NOISE_BYTES
            or self._bytes > max(MAX_TRIAL_BYTES, 4 * self.max_reply_bytes)
        )

    @property
    def last_noise(self) -> str:
        """Returns the start of the last line that was not JSON-RPC."""
        return self._last_noise.decode(errors="replace").strip()

    @contextmanager
    def outside_task(self, repeat: int) -> Iterator[None]:
        """Marks frames as those of the set-up, or of a warm repeat."""
        self._repeat = repeat
        try:
            yield
        finally:
            self._repeat = 0

    def record(self, sender: Sender, line: bytes, in_answer_to: Any = None) -> list[Recorded]:
        """Returns the messages to pass on. Over HTTP, a reply is `in_answer_to` a known id."""
        parsed = self._parse(sender, line)
        messages = parsed if isinstance(parsed, list) else [parsed]
        if not messages or not all(self._is_message(sender, each) for each in messages):
            self._record_noise(sender, line)
            return []
        if not isinstance(parsed, list):
            return self._record_message(sender, parsed, line, in_answer_to)
        self._note_quirks(sender, {"batch"})
        passed = []
        for each in messages:
            if not self.flooded:
                passed += self._record_message(sender, each, compact(each).encode(), in_answer_to)
        return passed

    def record_edit(self, frame: int, delivered: Json) -> None:
        """Records what the client is delivered in place of one of the server's frames."""
        data = compact(delivered).encode()
        self._journal.append(Edit(frame=frame, bytes=len(data)), data)

    def record_too_large(self, size: int) -> None:
        frame = self._frame("server", "reply", size)
        waiting = [each.frame for (sender, _), each in self._open.items() if sender == "client"]
        frame.answers = min(waiting, default=None)
        self._append(frame, None)
        limit = f"limits.max_reply_bytes is {self.max_reply_bytes:,}"
        self._outcome.fail(Status.REPLY_TOO_LARGE, f"A reply has {size:,} bytes, and {limit}.")

    def watch_unended(self, size: int) -> None:
        """Takes the size of the line that the server is in the middle of."""
        self._unended_bytes = size

    def record_unended(self, line: Piece) -> None:
        self._append(self._frame("server", "noise", line.size), line.data)

    def fail_stalled(self) -> None:
        """Names the fault of a session that has run out of time or of room."""
        if self._unended_bytes:
            detail = f"The server sent {self._unended_bytes:,} bytes with no line ending."
            self._outcome.fail(Status.UNTERMINATED_FRAME, detail)
            return
        if self._stray:
            self._outcome.fail(*self._stray)
            return
        detail = f"No answer within the limit of {self._outcome.limit_seconds:g} s."
        if self._last_noise:
            detail += f" The last line that was not JSON-RPC began {self._last_noise!r}."
        self._outcome.fail(Status.TIMED_OUT if self.greeted else Status.HUNG_AT_START, detail)

    def _parse(self, sender: Sender, line: bytes) -> Any:
        try:
            parsed, quirks = parse_frame(line)
        except ValueError as error:
            if sender == "server" and self._was_meant_as_reply(line):
                status = Status.JSON_TOO_DEEP if TOO_DEEP in str(error) else Status.INVALID_REPLY
                self._outcome.fail(status, f"The server sent bad JSON: {error}.")
            return None
        if quirks and self._is_message(sender, parsed):
            self._note_quirks(sender, quirks)
        return parsed

    def _was_meant_as_reply(self, line: bytes) -> bool:
        """Clients skip a line that they cannot read, which does no harm unless one waits for it."""
        if not line.lstrip().startswith(b"{") or b'"jsonrpc"' not in line:
            return False
        if b'"result"' not in line and b'"error"' not in line:
            return False
        return any(("client", found[1].decode()) in self._open for found in REPLY_ID.finditer(line))

    def _is_message(self, sender: Sender, parsed: Any) -> bool:
        """A log line in JSON is none, even if it has an `id` or an `error`."""
        if not isinstance(parsed, dict):
            return False
        if "jsonrpc" in parsed:
            return True
        return "result" in parsed and (OTHER[sender], _key(parsed.get("id"))) in self._open

    def _record_noise(self, sender: Sender, line: bytes) -> None:
        self._noise_bytes += len(line)
        if line.strip():
            self._last_noise = self._secrets.mask(line[: 2**14], "noise")[:200]
        self._append(self._frame(sender, "noise", len(line)), line)

    def _record_message(
        self, sender: Sender, message: Json, data: bytes, in_answer_to: Any
    ) -> list[Recorded]:
        index = self._frames
        if "method" in message:
            frame = self._frame(sender, "notification", len(data))
            frame.method = str(message["method"])
            if "id" in message:
                frame.kind = "request"
                self._open_request(message, frame)
            elif frame.method == "notifications/tools/list_changed" and self._has_called:
                self._note_quirks(sender, {"changing_tools"})
            self._append(frame, data)
            return [Recorded(message, index, None)]
        frame = self._frame(sender, "reply", len(data))
        request = self._close_request(sender, message, in_answer_to)
        frame.answers = request.frame if request else None
        self._append(frame, data)
        if request is None:
            return []
        if message.get("id") is not request.id:
            message = message | {"id": request.id}
        return [Recorded(message, index, request.method, request.tool)]

    def _open_request(self, request: Json, frame: Frame) -> None:
        tool = _tool_called(request)
        if tool is not None:
            self._has_called = True
            earlier = next((each for each in self._interim if each.tool == tool), None)
            if earlier and RETRY_KEYS & request["params"].keys():
                self._interim.remove(earlier)
                frame.continues = earlier.first_frame
        first = self._frames if frame.continues is None else frame.continues
        opened = OpenRequest(request["id"], self._frames, str(frame.method), tool, first)
        self._open[frame.sender, _key(request["id"])] = opened

    def _close_request(self, sender: Sender, reply: Json, in_answer_to: Any) -> OpenRequest | None:
        key = OTHER[sender], _key(reply.get("id"))
        if in_answer_to is not None and key not in self._open and key not in self._answered:
            key = OTHER[sender], _key(in_answer_to)
        request = self._open.pop(key, None)
        if request is None:
            if sender == "server" and reply.get("id") is not None:
                self._stray = _name_stray(reply["id"], key in self._answered)
            return None
        self._answered.add(key)
        if sender == "server":
            self._stray = None
            self._learn(request, Reply(reply))
        return request

    def _learn(self, request: OpenRequest, reply: Reply) -> None:
        self._note_quirks("server", quirks_in(reply, request.method))
        if reply.is_interim:
            self._interim.append(request)
        if request.method in GREETINGS and isinstance(reply.message.get("result"), dict):
            self.greeted = True
            self._journal.note(Note(protocol=_revision(reply.result)))

    def _note_quirks(self, sender: Sender, quirks: set[Quirk]) -> None:
        if sender == "server" and not quirks <= self.quirks:
            self.quirks |= quirks
            self._journal.note(Note(quirks=sorted(self.quirks)))

    def _frame(self, sender: Sender, kind: Kind, size: int) -> Frame:
        at = self._outcome.now()
        return Frame(at=at, sender=sender, kind=kind, bytes=size, repeat=self._repeat)

    def _append(self, frame: Frame, data: bytes | None) -> None:
        self._journal.append(frame, data)
        self._frames += 1
        self._bytes += len(data or b"")
        if self.flooded:
            sent = f"{self._frames:,} lines and {self._bytes:,} bytes"
            self._outcome.fail(Status.STDOUT_FLOOD, f"The trial was stopped after {sent}.")


def _tool_called(request: Json) -> str | None:
    match request:
        case {"method": "tools/call", "params": {"name": str(tool)}}:
            return tool
    return None


def _revision(greeting: Json) -> str:
    offered = greeting.get("protocolVersion") or greeting.get("supportedVersions") or None
    return max(map(str, offered)) if isinstance(offered, list) else str(offered)


def _key(id_: Any) -> str:
    """The SDKs take "7" and 7.0 for the id 7."""
    return str(id_).removesuffix(".0")


def _name_stray(id_: Any, is_repeated: bool) -> tuple[Status, str]:
    """Clients ignore such a reply. It is named only if the right one never comes."""
    if is_repeated:
        return Status.REPEATED_ID, f"The server answered id {id_!r} twice."
    return Status.WRONG_ID, f"No request has the reply's id, {id_!r}."
