"""Resolves a client's variables as that client would, or turns them into Assay's references."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from assay.base.secrets import REFERENCE
from assay.base.secrets.references import as_variable
from assay.spec.client_settings.files import Entry, Owner

VARIABLE = re.compile(r"\$\{(?P<braced>[^{}]+)\}|\$(?P<bare>[A-Za-z_]\w*)")
FROM_ENVIRONMENT = re.compile(r"(?:env:)?(?P<name>\w+)(?::-(?P<default>.*))?")
EXPANDS_NOTHING = (Owner.CLAUDE_DESKTOP, Owner.CODEX)


@dataclass
class Expansion:
    entry: Entry
    notes: list[str] = field(default_factory=list)

    @property
    def project(self) -> Path:
        return self.entry.project or Path.cwd()

    def text(self, value: Any) -> str:
        if isinstance(value, dict | list):
            raise TypeError(value)
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if self.entry.owner not in EXPANDS_NOTHING:
            return VARIABLE.sub(self._replace, text)
        if found := REFERENCE.search(text):
            self.notes.append(
                f"{self.entry.owner} passes {found[0]} on as it stands. Assay reads the variable."
            )
        return text

    def _replace(self, found: re.Match[str]) -> str:
        if found["bare"] and self.entry.owner is not Owner.GEMINI:
            return found[0]
        inside = found["braced"] or found["bare"]
        known = {
            "workspaceFolder": str(self.project),
            "workspaceRoot": str(self.project),
            "workspaceFolderBasename": self.project.name,
            "CLAUDE_PROJECT_DIR": str(self.project),
            "cwd": str(self.project),
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        kind, _, rest = inside.partition(":")
        if kind in known:
            return known[kind]
        if kind == "input":
            return self._input(rest)
        if variable := FROM_ENVIRONMENT.fullmatch(inside):
            return self._from_environment(variable["name"], variable["default"])
        self.notes.append(f"Only {self.entry.owner} knows {found[0]}, so it became a variable.")
        return f"${{{as_variable(inside)}}}"

    def _input(self, name: str) -> str:
        asked = self.entry.inputs.get(name, {})
        if "default" in asked and not asked.get("password"):
            self.notes.append(f"The input '{name}' has its default.")
            return str(asked["default"])
        return f"${{{as_variable(name)}}}"

    def _from_environment(self, name: str, default: str | None) -> str:
        value = os.environ.get(name, "")
        if default is not None and not value:
            self.notes.append(f"{name} is not set, so its default was taken.")
            return default
        # As a reference, a folder would be masked in replies, and its files not fingerprinted.
        if os.path.isabs(value) and os.path.isdir(value):
            return value
        return f"${{{name}}}"
