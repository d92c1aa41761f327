"""Makes the servers of `config.yaml` from a client's entries, and says what it left out."""

import os
import re
from itertools import pairwise
from pathlib import Path

from dotenv import dotenv_values

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.base.secrets import REFERENCE
from assay.base.secrets.references import References
from assay.base.variables import expand
from assay.spec.client_settings.expansion import Expansion
from assay.spec.client_settings.files import Entry, read_entries
from assay.spec.fields import as_name
from assay.spec.plans.templates import literal, strings

URL_KEYS = ("httpUrl", "url", "serverUrl")
READ_KEYS = {
    *URL_KEYS,
    *("type", "disabled", "enabled", "command", "args", "cwd", "env", "env_vars", "envFile"),
    *("headers", "http_headers", "env_http_headers", "bearer_token_env_var"),
}
# These change nothing that a server does or a model sees.
IDLE_KEYS = {"alwaysAllow", "autoApprove", "description", "dev", "gallery", "trust", "version"}
PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.\[\],-]*((@|==)[\w.^~+-]+)?")


class LeftOut(Exception):
    """Says why a server cannot be taken."""


class Importer:
    def __init__(self, file: Path, workspace: Path) -> None:
        self.file = file
        self.workspace = workspace.resolve()
        self.servers: dict[str, Json] = {}
        self.notes: list[str] = []
        self._references = References()
        for entry in read_entries(file):
            self._take(entry)

    @property
    def variables(self) -> set[str]:
        """Returns those that the user must export."""
        return {name for _, text in strings(self.servers) for name in REFERENCE.findall(text)}

    def _take(self, entry: Entry) -> None:
        name = as_name(entry.name)[:90] or "server"
        if name in (*self.servers, "example"):
            name += f"-{len(self.servers) + 2}"
        expansion = Expansion(entry)
        try:
            server = self._server(name, entry, expansion)
        except LeftOut as reason:
            self.notes.append(f"'{entry.name}' was left out: {reason}")
            return
        except (AttributeError, TypeError, KeyError, ValueError):
            raise AssayError(
                f"{self.file}: the server '{entry.name}' needs a command or a url, with its "
                "arguments in a list and its variables and headers in maps."
            ) from None
        self.servers[name] = {key: value for key, value in server.items() if value}
        self.notes += [f"'{name}': {note}" for note in dict.fromkeys(expansion.notes)]
        if unread := sorted(entry.fields.keys() - READ_KEYS - IDLE_KEYS):
            self.notes.append(f"'{name}': Assay has no such setting as {', '.join(unread)}.")

    def _server(self, name: str, entry: Entry, expansion: Expansion) -> Json:
        fields = entry.fields
        if entry.is_switched_off or fields.get("disabled") or fields.get("enabled") is False:
            raise LeftOut("it is disabled.")
        url = next((fields[key] for key in URL_KEYS if fields.get(key)), "")
        transport = fields.get("type", "sse" if url.endswith("/sse") else "").lower()
        if transport in ("sse", "ws"):
            raise LeftOut(f"Assay speaks stdio and Streamable HTTP, and not '{transport}'.")
        if url:
            return self._remote(name, url, fields, expansion)
        return self._local(name, fields, expansion)

    def _remote(self, name: str, url: str, fields: Json, expansion: Expansion) -> Json:
        given = fields.get("headers") or fields.get("http_headers") or {}
        headers = {
            key: self._references.header(name, key, expansion.text(value))
            for key, value in given.items()
        }
        for key, variable in fields.get("env_http_headers", {}).items():
            headers[key] = f"${{{variable}}}"
        if variable := fields.get("bearer_token_env_var"):
            headers["Authorization"] = f"Bearer ${{{variable}}}"
        expansion.notes.append("Set its version in config.yaml, and change it when that changes.")
        address = self._references.url(name, expansion.text(url))
        return {"url": address, "version": "unknown", "headers": headers}

    def _local(self, name: str, fields: Json, expansion: Expansion) -> Json:
        if not fields["command"] or isinstance(fields.get("args"), str):
            raise KeyError("command")
        words = [expansion.text(word) for word in (fields["command"], *(fields.get("args") or []))]
        if words[:2] == ["cmd", "/c"]:  # how Windows starts npx
            del words[:2]
        command, *args = words
        folder = expansion.project / _resolved(expansion.text(fields.get("cwd") or "."))
        server = self._program(_resolved(command), args, folder)
        server["args"] = [
            literal(self._references.argument(name, before, self._located(word, folder)))
            for before, word in pairwise(["", *server["args"]])
        ]
        server["env"] = {
            key: literal(self._references.variable(name, key, value))
            for key, value in _environment(fields, expansion).items()
        }
        if expansion.entry.project or fields.get("cwd"):
            server["cwd"] = self._from_workspace(folder, expansion.project)
        return server

    def _program(self, command: str, args: list[str], folder: Path) -> Json:
        """Installs what a launcher would download again in each trial, hiding its version."""
        words = [word for word in args if word not in ("-y", "--yes")]
        launcher = Path(command).name
        if launcher in ("npx", "uvx") and words and PACKAGE.fullmatch(words[0]):
            package = words[0]
            pypi = package.removesuffix("@latest").replace("@", "==")
            install = {"npm": package} if launcher == "npx" else {"pypi": pypi}
            return {"install": install, "args": args[args.index(package) + 1 :]}
        if "/" in command:
            command = self._from_workspace(folder / command, folder)
            if "/" not in command:
                command = f"./{command}"
        return {"command": command, "args": args}

    def _located(self, word: str, folder: Path) -> str:
        """Makes a word that names a file start at the workspace, as paths in config.yaml do."""
        flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        path = folder / value
        is_folder = os.path.isdir(path) and ("/" in value or value in (".", ".."))
        if not (os.path.isfile(path) or is_folder):
            return word
        moved = self._from_workspace(path, folder)
        if is_folder and "/" not in moved and moved not in (".", ".."):
            moved = f"./{moved}"
        return flag + equals + moved

    def _from_workspace(self, path: Path, project: Path) -> str:
        """Keeps a path within the project relative, so that the two can be moved together."""
        path = Path(os.path.normpath(path))
        if path.is_relative_to(project):
            return os.path.relpath(path, self.workspace)
        return str(path)


def _resolved(text: str) -> str:
    """Returns a command or a path, where config.yaml takes no reference."""
    try:
        return os.path.expanduser(expand(text))
    except AssayError as error:
        raise LeftOut(str(error)) from None


def _environment(fields: Json, expansion: Expansion) -> dict[str, str]:
    env = {}
    for passed in fields.get("env_vars", []):
        name = passed["name"] if isinstance(passed, dict) else passed
        if os.environ.get(name):
            env[name] = f"${{{name}}}"
        else:
            expansion.notes.append(f"{name} is not set, so it is not passed on.")
    for key, value in (fields.get("env") or {}).items():
        if value is not None:  # VS Code's way to unset one
            env[key] = expansion.text(value)
    if fields.get("envFile"):
        file = expansion.project / _resolved(expansion.text(fields["envFile"]))
        env |= _read_env_file(file, expansion.notes)  # VS Code lets the file win
    return env


def _read_env_file(file: Path, notes: list[str]) -> dict[str, str]:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            values = dotenv_values(stream=stream, interpolate=False)
    except (OSError, UnicodeError) as error:
        notes.append(f"Its envFile {file} was left out, since it cannot be read: {error}")
        return {}
    notes.append(f"The variables of its envFile are now in config.yaml: {', '.join(values)}.")
    return {key: value for key, value in values.items() if value is not None}
