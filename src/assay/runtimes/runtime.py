"""A runtime: a server, ready to start, with the fingerprint of all that it is made of."""

import os
import platform
import shutil
from pathlib import Path

from assay.commands import search_path
from assay.errors import AssayError
from assay.files import digest_file, digest_json
from assay.model import Json, Model
from assay.paths import CACHE
from assay.runtimes import programs
from assay.runtimes.installers import install_into, uses_node
from assay.runtimes.prefix import RECORD, built
from assay.runtimes.table import UNFROZEN, file_table, source_table, walk
from assay.workspace.config import Install, Server


class Installed(Model):
    bin: str
    files: dict[str, str]


class Runtime(Model):
    fingerprint: str
    installed: str | None
    """The digest of the installed prefix's file table."""
    executable: str | None
    """The digest of the command's program, unless it was installed, or is missing."""
    sources: dict[str, str]
    """Digests of the local files that it runs from."""
    programs: dict[str, programs.Program]
    bins: list[str]
    """Folders that go first on its PATH."""

    def search_path(self, root: Path) -> str:
        return search_path([root / folder for folder in self.bins])

    def stamps(self, root: Path) -> list[tuple[int, int] | None]:
        """A cheap way to see that a local source has been touched."""
        stats = (
            file.stat() if file.exists() else None for file in map(root.joinpath, self.sources)
        )
        return [stat and (stat.st_size, stat.st_mtime_ns) for stat in stats]


def identity(root: Path, server: Server) -> Json:
    """Changes when `freeze` would give another runtime, and installs nothing."""
    install = server.install
    return {
        "install": install and _install_key(root, install),
        "executable": [server.command, _executable(root, server.command, search_path([]))],
        "sources": _sources(root, server),
        "programs": {name: programs.identity(root, name) for name in _programs(root, server)},
    }


def freeze(root: Path, name: str, server: Server) -> Runtime:
    """Install what is not yet in the cache."""
    try:
        provided = {each: programs.provide(root, each) for each in _programs(root, server)}
        installed = server.install and _installed(root, server.install)
    except AssayError as error:
        raise AssayError(f"config.yaml: cannot prepare the server '{name}': {error}") from None
    # A program that is already on PATH stays where it is: its folder may hide other commands.
    bins = [program.bin for program in provided.values() if not os.path.isabs(program.bin)]
    bins = [installed.bin, *bins] if installed else bins
    own = shutil.which(server.command, path=os.pathsep.join(str(root / each) for each in bins))
    in_cache = own and os.sep not in server.command
    parts: Json = {
        "installed": installed and digest_json(installed.files),
        "executable": None if in_cache else _executable(root, server.command, search_path([])),
        "sources": _sources(root, server),
    }
    called = {each: [program.version, program.digests] for each, program in provided.items()}
    fingerprint = digest_json(parts | {"programs": called})
    return Runtime(fingerprint=fingerprint, programs=provided, bins=bins, **parts)


def local(root: Path, word: str) -> str:
    """A trial starts in its scratch folder, so a word that names a local file becomes its path."""
    flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    path = os.path.normpath(root / os.path.expanduser(value))
    named = os.path.isfile(path) or (os.path.isdir(path) and ("/" in value or value in (".", "..")))
    return f"{flag}{equals}{path}" if named else word


def is_file(root: Path, word: str) -> bool:
    return os.path.isfile(root / word)  # false, not an error, for a word too long to be a path


def command_path(root: Path, command: str, path: str) -> str | None:
    return shutil.which(local(root, command) if os.sep in command else command, path=path)


def _executable(root: Path, command: str, path: str) -> str | None:
    found = command_path(root, command, path)
    return found and digest_file(Path(found))


def _sources(root: Path, server: Server) -> dict[str, str]:
    words = [word.partition("=")[2] if word.startswith("-") else word for word in server.args]
    words += [server.command] if os.sep in server.command else []
    named = [word for word in map(os.path.expanduser, words) if is_file(root, word)]
    return source_table(root, named + server.sources)


def _programs(root: Path, server: Server) -> list[str]:
    node = ["node"] if server.install and uses_node(root, server.install) else []
    return list(dict.fromkeys(node + server.programs))


def _install_key(root: Path, install: Install) -> str:
    host = (
        programs.identity(root, "node") if uses_node(root, install) else platform.python_version()
    )
    sources = source_table(root, [install.path] if install.path else [])
    return digest_json([install.declared(), host, sources])[:16]


def _installed(root: Path, install: Install) -> Installed:
    prefix = root / CACHE / "runtimes" / _install_key(root, install)

    def build() -> Installed:
        commands = install_into(prefix, root, install)
        files = file_table(prefix, walk(prefix, UNFROZEN | {RECORD}))
        return Installed(bin=str(commands.relative_to(root)), files=files)

    return built(prefix, Installed, build)
