"""Reads Claude Code's session files, and what it prints with `--output-format stream-json`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from assay.base.json_lines import REPEATED, counting_broken, records
from assay.base.schema import Json
from assay.tasks.clients.claude.agent import AgentLog
from assay.tasks.clients.claude.results import within
from assay.tasks.clients.claude.usage import stated_in, usage_in
from assay.tasks.transcript import StatedBill, Transcript

BILL_MARGIN = 0.05  # of input tokens: the client also makes small requests, as for a title
MAIN = ""
DELEGATES = ("Agent", "Task")


def recognises(record: Json) -> bool:
    match record:
        case {"type": "user" | "assistant", "message": dict()}:
            return True
        case {"type": "system", "subtype": "init"} | {"type": "summary", "leafUuid": _}:
            return True
        case {"type": "file-history-snapshot"} | {"type": str(), "sessionId": _}:
            return True
    return False


def read(path: Path, seen: set[str]) -> Iterator[Transcript]:
    """Yields the file's conversation, and then those of its sub-agents."""
    session = _session_folder(path)
    files = [path]
    if session == path.with_suffix(""):
        found = sorted(session.glob("subagents/**/agent-*.jsonl"))
        files += [file for file in found if within(session, file)]
    transcripts, bill, asked = _read_file(path, session, seen)
    for file in files[1:]:
        transcripts += _read_file(file, session, seen).transcripts
    if bill and _is_for(bill, transcripts, asked):
        transcripts[0].stated = bill
    else:
        transcripts[0].set_aside = bill
    yield from transcripts


def _session_folder(path: Path) -> Path:
    """Returns the folder that a session keeps beside its file, and its sub-agents' files in."""
    if path.name.startswith("agent-"):
        for folder in path.absolute().parents:
            if folder.name == "subagents":
                return folder.parent
    return path.with_suffix("")


class _File(NamedTuple):
    transcripts: list[Transcript]
    bill: StatedBill | None
    asked: int


def _read_file(path: Path, session: Path, seen: set[str]) -> _File:
    skipped: Counter[str] = Counter()
    agents: dict[str, AgentLog] = {}
    bill, asked = None, 0
    for record in records(path, skipped):
        with counting_broken(skipped):
            name = _agent_of(record)
            if name not in agents:
                agents[name] = AgentLog(
                    Transcript(path, "claude", is_subagent=name != MAIN), session
                )
            if reason := agents[name].take(record, seen):
                skipped[reason] += 1
                continue
            match record:
                case {"total_cost_usd": dollars} | {"totalCostUSD": dollars}:
                    bill = stated_in(dollars, record.get("modelUsage"))
                    asked += usage_in(record.get("usage") or {}).input
                case {
                    "message": {"content": [{"tool_use_id": str(caller)}]},
                    "tool_use_result": {"content": _, "usage": _} as report,
                } if caller in agents:
                    agents[caller].take_report(report)

    for agent in agents.values():
        agent.restore_tool_names()
    transcripts = [agent.transcript for agent in agents.values() if agent.transcript.tasks]
    transcripts = transcripts or [Transcript(path, "claude")]
    transcripts[0].skipped = skipped
    return _File(transcripts, bill, asked)


def _is_for(bill: StatedBill, transcripts: list[Transcript], asked: int) -> bool:
    """Tells whether a running total is that of these transcripts, with all that they lost.

    `asked` is the main agent's input by a stream's own totals, which outlast a broken line.
    """
    responses = [response for each in transcripts for response in each.responses]
    read = _input_of(transcripts)
    stated = sum(usage.input for usage in bill.by_model.values())
    if bill.by_model and stated <= (1 + BILL_MARGIN) * read:
        return stated >= (1 - BILL_MARGIN) * read  # or the session went on after it
    if transcripts[0].skipped[REPEATED]:  # a fork's total holds that of the history
        return False
    if not asked or not bill.by_model:
        return True
    # A resumed stream holds only its own requests, and states the total of the whole session.
    read += max(0, asked - _input_of(each for each in transcripts if not each.is_subagent))
    models = {response.model for response in responses}
    own = [usage for model, usage in bill.by_model.items() if model.split("[")[0] in models]
    if sum(usage.input for usage in own or bill.by_model.values()) <= (1 + BILL_MARGIN) * read:
        return True
    return any(  # these make requests that a stream may not show
        response.starts_anew
        or response.extras.other_passes
        or any(use.server is None and use.call.tool in DELEGATES for use in response.uses)
        for response in responses
    )


def _input_of(transcripts: Iterable[Transcript]) -> int:
    return sum(one.usage.input for each in transcripts for one in each.responses if one.usage)


def _agent_of(record: Json) -> str:
    if record.get("isSidechain"):
        return str(record.get("agentId", "unnamed"))
    return record.get("parent_tool_use_id") or MAIN
