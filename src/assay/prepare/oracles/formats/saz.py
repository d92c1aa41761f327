"""The sessions of a Fiddler archive (SAZ), as they are stored: no body is decoded.

Session N is `raw/N_c.txt`, its request, with any of `N_s.txt` (the response), `N_m.xml` (metadata)
and `N_w.txt` (WebSocket frames). Ordinals count the requests from zero, in ZIP directory order.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Annotated, Any
from zipfile import ZipInfo

from pydantic import BeforeValidator, NonNegativeInt

from assay.base.errors import AssayError
from assay.base.schema import Json, Schema
from assay.prepare.oracles.formats.archive import Archive, open_archive

MAX_EXPANDED = 4 * 2**30
MAX_HEAD_BYTES = 2**20  # A start line and its headers. An archive's first chunk holds this much.
MAX_KEPT_BYTES = 64 * 2**20  # The start lines and Content-Type headers of all selected sessions.

REQUEST = "c.txt"
RESPONSE = "s.txt"
MEMBER = re.compile(r"raw[/\\]([0-9]+)_([csw]\.txt|m\.xml)", re.IGNORECASE)
BLANKS = " \t"  # str.strip alone would also take the Latin-1 characters 0x85 and 0xA0.

Members = dict[str, tuple[int, ZipInfo]]  # One session's, by suffix, with their directory indices.


def _listed(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


class Parameters(Schema):
    ordinals: Annotated[list[NonNegativeInt] | None, BeforeValidator(_listed)] = None
    """The sessions to read, in the order wanted. By default, all."""


def read(path: Path, parameters: Parameters) -> Json:
    """Returns the facts of the capture at `path`."""
    with open_archive(path, MAX_EXPANDED) as archive:
        sessions = _sessions(archive)
        ordinals = range(len(sessions)) if parameters.ordinals is None else parameters.ordinals
        last = max(ordinals, default=-1)
        if last >= len(sessions):
            raise AssayError(
                f"{path.name}: there is no ordinal {last}. "
                f"Its {len(sessions):,} sessions are counted from 0."
            )
        reader = _Reader(archive)
        return {
            "session_count": len(sessions),
            "member_count": len(archive.members),
            "expanded_bytes": sum(member.file_size for member in archive.members),
            "empty_responses": [
                session_id
                for session_id, members in sessions
                if RESPONSE in members and not members[RESPONSE][1].file_size
            ],
            "selected": [
                {"ordinal": ordinal} | reader.session(*sessions[ordinal]) for ordinal in ordinals
            ],
        }


def _sessions(archive: Archive) -> list[tuple[str, Members]]:
    ids: list[str] = []
    members: dict[str, Members] = defaultdict(dict)
    for index, member in enumerate(archive.members):
        if match := MEMBER.fullmatch(member.filename):
            session_id = match[1]
            suffix = match[2].lower()
            if suffix in members[session_id]:
                archive.refuse(f"{member.filename} occurs twice")
            members[session_id][suffix] = index, member
            if suffix == REQUEST:
                ids.append(session_id)
    if not ids and not any(
        member.filename.lower().startswith("raw/") for member in archive.members
    ):
        archive.refuse("it has no raw folder, so it is not a Fiddler archive")
    return [(session_id, members[session_id]) for session_id in ids]


@dataclass
class _Reader:
    archive: Archive
    kept: int = 0

    def session(self, session_id: str, members: Members) -> Json:
        response = members[RESPONSE][1] if RESPONSE in members else None
        return {
            "session_id": session_id,
            "members": [
                {"name": member.filename, "directory_index": index, "bytes": member.file_size}
                for index, member in members.values()
            ],
            "request": self._request(members[REQUEST][1]),
            # Fiddler writes an empty member when no response came.
            "response": self._response(response) if response and response.file_size else None,
        }

    def _request(self, member: ZipInfo) -> Json:
        start, rest = self._message(member)
        method, _, target = start.partition(" ")
        url, _, version = target.rpartition(" ")  # A URL may hold spaces.
        if not (method and url.strip(BLANKS)):
            self.archive.refuse(f"{member.filename} does not start with a request line")
        return {"method": method, "url": url.strip(BLANKS), "version": version} | rest

    def _response(self, member: ZipInfo) -> Json:
        start, rest = self._message(member)
        version, _, after = start.partition(" ")
        status = after.lstrip(BLANKS).partition(" ")[0]
        if not (version and status.isdecimal() and len(status) <= 3):
            self.archive.refuse(f"{member.filename} does not start with a status line")
        return {"status": int(status), "version": version} | rest

    def _message(self, member: ZipInfo) -> tuple[str, Json]:
        """Returns the start line, and the facts that requests and responses share."""
        chunks = self.archive.chunks(member)
        first = BytesIO(next(chunks, b""))
        lines: list[str] = []
        while True:
            line = first.readline()
            if lines and line in (b"\r\n", b"\n"):
                break
            if not line or first.tell() >= MAX_HEAD_BYTES:
                self.archive.refuse(
                    f"{member.filename} has no blank line to end its headers "
                    f"within {MAX_HEAD_BYTES >> 20} MiB"
                )
            lines.append(line.decode("latin-1").removesuffix("\n").removesuffix("\r"))
        content_type = _content_type(lines[1:])
        # Each pair takes far more memory than its text.
        self.kept += len(lines[0]) + sum(256 + len(value) for _, value in content_type)
        if self.kept > MAX_KEPT_BYTES:
            self.archive.refuse(f"its facts pass {MAX_KEPT_BYTES >> 20} MiB at {member.filename}")
        size = member.file_size - first.tell()
        digest = hashlib.sha256()
        for chunk in chain([first.read()], chunks):
            digest.update(chunk)
        return lines[0].strip(BLANKS), {
            "content_type": content_type,
            "body_bytes": size,
            "body_sha256": digest.hexdigest(),
        }


def _content_type(lines: Iterable[str]) -> list[list[str]]:
    """Returns each Content-Type header as spelt. A folded one's lines are joined by a space."""
    headers: list[list[str]] = []
    for line in lines:
        if headers and line[0] in BLANKS:
            headers[-1].append(line)
        else:
            headers.append(line.split(":", 1))
    return [
        [name, " ".join(filter(None, (part.strip(BLANKS) for part in parts)))]
        for name, *parts in headers
        if name.rstrip(BLANKS).lower() == "content-type"
    ]
