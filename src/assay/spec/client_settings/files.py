"""Reads a settings file, and tells which client it is for and which folder it belongs to."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import json5

from assay.base.errors import AssayError
from assay.base.schema import Json

MAX_BYTES = 16 * 2**20


class Owner(StrEnum):
    CLAUDE_CODE = "Claude Code"
    CLAUDE_DESKTOP = "Claude Desktop"
    CODEX = "Codex"
    CURSOR = "Cursor"
    GEMINI = "Gemini CLI"
    VS_CODE = "VS Code"


FOLDERS = {
    ".codex": Owner.CODEX,
    ".cursor": Owner.CURSOR,
    ".gemini": Owner.GEMINI,
    ".vscode": Owner.VS_CODE,
}


@dataclass(frozen=True)
class Entry:
    """One server, as its client's file has it."""

    name: str
    fields: Any
    owner: Owner
    project: Path | None
    """The folder that the client starts it in. A user's own settings belong to none."""
    is_switched_off: bool = False
    """Whether a list elsewhere in the file disables it."""
    inputs: dict[str, Json] = field(default_factory=dict)
    """What VS Code asks its user for, by id."""


def read_entries(file: Path) -> list[Entry]:
    settings = _parsed(file)
    file = file.absolute()
    owner = _owner(file, settings)
    entries = list(_entries(settings, owner, _project(file, owner)))
    # Claude Code keeps each project's private servers in the user's file.
    projects = {Path(folder): own for folder, own in _table(settings, "projects").items()}
    here = {folder: own for folder, own in projects.items() if Path.cwd().is_relative_to(folder)}
    for folder, own in (here or projects).items():
        entries += _entries(own, owner, folder)
    if not entries:
        raise AssayError(
            f"{file} has no 'mcpServers', 'servers' or 'mcp_servers' block with a server in it."
        )
    return entries


def _parsed(file: Path) -> Any:
    language = "TOML" if file.suffix.lower() == ".toml" else "JSON"
    try:
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MiB")
        text = file.read_text(encoding="utf-8-sig")
        if language == "TOML":
            return tomllib.loads(text)
        return json5.loads(text, allow_duplicate_keys=False)
    except (ValueError, RecursionError) as error:
        reason = str(error).replace("<string>:", "line ")
        raise AssayError(f"{file} is not {language} in UTF-8: {reason}") from None


def _owner(file: Path, settings: Any) -> Owner:
    if _table(settings, "mcp_servers"):
        return Owner.CODEX
    if file.name == "claude_desktop_config.json":
        return Owner.CLAUDE_DESKTOP
    if file.parent.name in FOLDERS:
        return FOLDERS[file.parent.name]
    if _table(settings, "servers") or _table(settings, "mcp", "servers"):
        return Owner.VS_CODE
    return Owner.GEMINI if file.name == "settings.json" else Owner.CLAUDE_CODE


def _project(file: Path, owner: Owner) -> Path | None:
    folder = file.parent.resolve()
    if file.parent.name in FOLDERS:
        folder = file.parent.parent.resolve()
    is_profile = owner is Owner.VS_CODE and "User" in file.parts[-4:-1]
    is_personal = folder == Path.home().resolve() and file.name != ".mcp.json"
    if is_profile or is_personal or file.name == ".claude.json" or owner is Owner.CLAUDE_DESKTOP:
        return None
    return folder


def _entries(settings: Any, owner: Owner, project: Path | None) -> Iterator[Entry]:
    mcp = _table(settings, "mcp")
    switched_off = [*_list(settings, "disabledMcpServers"), *_list(mcp, "excluded")]
    allowed = _list(mcp, "allowed")
    asked = [*_list(settings, "inputs"), *_list(mcp, "inputs")]
    inputs = {str(each.get("id")): each for each in asked if isinstance(each, dict)}
    for place in (["mcpServers"], ["servers"], ["mcp", "servers"], ["mcp_servers"]):
        for name, fields in _table(settings, *place).items():
            is_off = name in switched_off or bool(allowed and name not in allowed)
            yield Entry(name, fields, owner, project, is_off, inputs)


def _table(settings: Any, *keys: str) -> Json:
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, dict) else {}


def _list(settings: Any, key: str) -> list[Any]:
    found = settings.get(key) if isinstance(settings, dict) else None
    return found if isinstance(found, list) else []
