"""Lets a project's usual start command work in a frozen copy, with nothing else on stdout."""

from pathlib import Path

from assay.base.files import digest_json
from assay.prepare.runtimes import programs
from assay.prepare.runtimes.installers.compiled import EXECUTABLE, Compiled, split_cargo, split_go
from assay.prepare.runtimes.runners import without_runner
from assay.spec.config import Server

COMPILERS = {"go": split_go, "cargo": split_cargo}
SCRIPT_RUNNERS = {
    # In its JSON mode, npm prints its banner on stderr. Silent, it would hide its errors too.
    "npm": {"npm_config_json": "true", "npm_config_update_notifier": "false"},
    # These two are installed with their settings, which depend on their version.
    "pnpm": {},
    "yarn": {},
}


def as_started(root: Path, server: Server) -> Server:
    """Returns the server as it is built and started, which for most is as it was declared."""
    install = server.install
    if not (install and install.git):
        return server
    tool = server.command or ""
    cwd = server.cwd or "."  # these tools look for the project where they start
    if tool in SCRIPT_RUNNERS:
        return server.model_copy(update={"cwd": cwd, "env": SCRIPT_RUNNERS[tool] | server.env})
    if tool in COMPILERS and server.args[:1] == ["run"]:
        words, args = COMPILERS[tool](server.args[1:])
        toolchain = digest_json(programs.identity(root, tool))
        compiled = Compiled(**install.declared(), tool=tool, words=words, toolchain=toolchain)
        update = {"install": compiled, "command": EXECUTABLE, "args": args, "cwd": cwd}
        return server.model_copy(update=update)
    return without_runner(root, server)
