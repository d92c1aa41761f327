"""Reads Claude Code's session files, and what it prints with `--output-format stream-json`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from assay.base.json_lines import counting_broken, records
from assay.base.schema import Json
from assay.tasks.clients.claude.agent import AgentLog
from assay.tasks.clients.claude.results import within
from assay.tasks.transcript import Transcript

BILL_MARGIN = 0.05  # of input tokens: the client also makes small requests, as for a title
MAIN = ""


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
    for file in files:
        yield from _read_file(file, session, seen, has_subagents=len(files) > 1)


def _session_folder(path: Path) -> Path:
    """Returns the folder that a session keeps beside its file, and its sub-agents' files in."""
    if path.name.startswith("agent-"):
        for folder in path.absolute().parents:
            if folder.name == "subagents":
                return folder.parent
    return path.with_suffix("")


def _read_file(path: Path, session: Path, seen: set[str], has_subagents: bool) -> list[Transcript]:
    skipped: Counter[str] = Counter()
    agents: dict[str, AgentLog] = {}
    bill = None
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
                    bill = StatedBill(float(dollars), _billed_input(record.get("modelUsage")))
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
    if bill and not has_subagents and bill.is_for(transcripts):
        transcripts[0].billed_usd = bill.dollars
    return transcripts


class StatedBill(NamedTuple):
    """The client's running total, which goes on through resumes, forks and sub-agents."""

    dollars: float
    input_tokens: int | None

    def is_for(self, transcripts: list[Transcript]) -> bool:
        usages = [response.usage for each in transcripts for response in each.responses]
        read = sum(usage.input for usage in usages if usage)
        return self.input_tokens is None or abs(self.input_tokens - read) <= BILL_MARGIN * read


def _billed_input(by_model: Json | None) -> int | None:
    if not by_model:
        return None
    kinds = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
    return sum(int(counts.get(kind, 0)) for counts in by_model.values() for kind in kinds)


def _agent_of(record: Json) -> str:
    if record.get("isSidechain"):
        return str(record.get("agentId", "unnamed"))
    return record.get("parent_tool_use_id") or MAIN
