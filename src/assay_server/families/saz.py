"""Fiddler session archives (SAZ)."""

import re
from collections import defaultdict
from typing import Literal

from pydantic import Field, NonNegativeInt
from typing_extensions import TypedDict

from assay_server import __version__
from assay_server.artifacts import read_artifact
from assay_server.errors import ToolError
from assay_server.evidence import Evidence, Provider, Store
from assay_server.families import saz_http
from assay_server.families.saz_zip import Entry, entries, invalid
from assay_server.tool import Arguments, Tool
from assay_server.views import Summary, summary

OPERATION = "inspect_web_network_capture"
LIMITATIONS = [
    "Ordinals count sessions from zero in ZIP directory order, which need not be time order.",
    "Body lengths and digests are of the stored bytes: no transfer or content encoding is decoded, "
    "and what follows a CONNECT is stored data, not an HTTP body.",
    "Credentials in headers and URLs are redacted by name. Bodies, metadata and WebSocket frames "
    "are not returned.",
]
MAX_HEADERS = 1_000_000
MEMBER = re.compile(r"raw[/\\]([0-9]+)_(c\.txt|s\.txt|m\.xml|w\.txt)")


class Member(TypedDict):
    name: str
    directory_index: int
    bytes: int


class Session(TypedDict):
    ordinal: int
    session_id: str
    members: list[Member]
    request: saz_http.Request
    response: saz_http.Response | None
    request_headers: saz_http.Headers
    response_headers: saz_http.Headers | None


class Capture(TypedDict):
    session_count: int
    member_count: int
    expanded_bytes: int
    members: list[Member]
    sessions: list[Session]


class Inspect(Arguments):
    path: str = Field(description="A local .saz file.")
    ordinals: list[NonNegativeInt] | None = Field(
        default=None,
        description=(
            "The sessions to return, in this order, counted from zero in ZIP directory order. "
            "By default, all. The archive's members are listed either way."
        ),
    )
    detail: Literal["complete", "summary"] = Field(
        default="complete", description="summary gives the counts, without members and sessions."
    )


def _inspect(arguments: Inspect, store: Store) -> Evidence[Capture] | Summary:
    archive = read_artifact(arguments.path)
    directory = entries(archive)
    sessions = _sessions(directory)
    ordinals = arguments.ordinals
    if any(ordinal >= len(sessions) for ordinal in ordinals or ()):
        raise ToolError("invalid_arguments", f"ordinals: Each must be less than {len(sessions)}.")
    evidence = store.retain(
        operation=OPERATION,
        artifact=archive,
        parameters={"ordinals": ordinals},
        provider=Provider(name="assay-server", version=__version__),
        result=Capture(
            session_count=len(sessions),
            member_count=len(directory),
            expanded_bytes=sum(entry.size for entry in directory),
            members=[_member(entry) for entry in directory],
            sessions=sessions if ordinals is None else [sessions[it] for it in ordinals],
        ),
        limitations=LIMITATIONS,
    )
    return summary(evidence) if arguments.detail == "summary" else evidence


def _sessions(directory: list[Entry]) -> list[Session]:
    """Reads every session, selected or not: a capture is admitted whole, or refused."""
    groups: dict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in directory:
        match = MEMBER.fullmatch(entry.name.lower())
        if match and groups[match[1]].setdefault(match[2], entry) is not entry:
            raise invalid(f"{entry.name} occurs twice")
    requests = sorted((it["c.txt"].index, name) for name, it in groups.items() if "c.txt" in it)
    if not requests and not any(entry.name.lower().startswith("raw/") for entry in directory):
        raise invalid("it has no raw folder, so it is not a Fiddler archive")
    sessions, headers = [], 0
    for ordinal, (_, session_id) in enumerate(requests):
        sessions.append(session := _session(ordinal, session_id, groups[session_id]))
        headers += len(session["request_headers"]) + len(session["response_headers"] or ())
        if headers > MAX_HEADERS:
            raise ToolError("artifact_too_large", f"The limit is {MAX_HEADERS:,} headers.")
    return sessions


def _session(ordinal: int, session_id: str, group: dict[str, Entry]) -> Session:
    request, request_headers = saz_http.request(group["c.txt"])
    response, response_headers = (
        saz_http.response(group["s.txt"]) if "s.txt" in group else (None, None)
    )
    return Session(
        ordinal=ordinal,
        session_id=session_id,
        members=[_member(entry) for entry in group.values()],
        request=request,
        response=response,
        request_headers=request_headers,
        response_headers=response_headers,
    )


def _member(entry: Entry) -> Member:
    return Member(name=entry.name, directory_index=entry.index, bytes=entry.size)


TOOLS = [
    Tool(
        name=OPERATION,
        description=(
            "Read a Fiddler session archive (SAZ): its members, and each session's request and "
            "response with their headers and the length and SHA-256 of the stored body. "
            "Credentials are redacted. The Evidence is retained for inspect_analysis_view. A reply "
            "past 10 MiB is an error that carries its id."
        ),
        arguments=Inspect,
        reply=Evidence[Capture] | Summary,
        run=_inspect,
    )
]
