"""Warnings about files that a server may need, and that its fingerprint does not cover."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from assay.base.errors import AssayError, some_of
from assay.base.functions import file_of
from assay.prepare.runtimes import git
from assay.prepare.runtimes.imports import loaded_by, python_module
from assay.prepare.runtimes.ownership import Owner
from assay.prepare.runtimes.runtime import named_files, source_patterns
from assay.prepare.runtimes.table import source_files, source_owners
from assay.spec.config import Server
from assay.spec.load import Workspace


def gaps(workspace: Workspace) -> Iterator[str]:
    """Yields the warnings for the servers that the studies use."""
    root = workspace.root
    used = {arm.server for study in workspace.studies.values() for arm in study.arms.values()}
    foreign = _scripts_in(workspace)
    for name, server in workspace.config.servers.items():
        if name not in used:
            continue
        with suppress(AssayError, OSError):  # the run itself will say what is wrong with a server
            if unlisted := _unlisted_modules(root, server, foreign):
                line = json.dumps([*server.sources, *unlisted], ensure_ascii=False)
                yield (
                    f"The server '{name}' may load {some_of(unlisted)}, where an edit would "
                    f"start no new cohort. In config.yaml, give it `sources: {line}`."
                )
            if unclear := _unclear_files(root, server):
                yield (
                    f"The runtime of '{name}' leaves out {some_of(unclear)}, which could be "
                    "Assay's or the server's. If the server needs any, move the workspace to a "
                    "folder of its own."
                )


def _unlisted_modules(root: Path, server: Server, foreign: set[Path]) -> list[str]:
    scripts = list(source_files(root, named_files(root, server)))
    folders = server.env.get("PYTHONPATH", "").split(os.pathsep)
    start = root / (server.cwd or "")
    search = [start / folder for folder in folders if folder]
    if "-m" in server.args[:-1] and not server.install:
        module = server.args[server.args.index("-m") + 1]
        if server.cwd:
            search.append(start)
        for folder in search:
            scripts += filter(os.path.isfile, python_module(folder, f"{module}.__main__"))
    loaded = {file for script in scripts for file in loaded_by(script, search, foreign)}
    covered = {file.resolve() for file in source_files(root, source_patterns(root, server))}
    return sorted({os.path.relpath(file, root) for file in loaded if file.resolve() not in covered})


def _scripts_in(workspace: Workspace) -> set[Path]:
    """Returns the files that have a known job: servers' scripts, oracles and graders."""
    root = workspace.root
    names = []
    for server in workspace.config.servers.values():
        names += named_files(root, server)
    for study in workspace.studies.values():
        names += [*study.grading.sources, *map(file_of, study.grading.functions())]
        if study.state:
            names += study.state.command
        for case in study.cases:
            if case.oracle:
                names += [*case.oracle.sources, *(case.oracle.command or [])]
                if case.oracle.python:
                    names.append(file_of(case.oracle.python))
    return {Path(os.path.normpath(root / name)) for name in names}


def _unclear_files(root: Path, server: Server) -> list[str]:
    install = server.install
    patterns = list(server.sources)
    if install and install.path:
        patterns.append(install.path)
    found = [item for pattern in patterns for item in source_owners(root, pattern).items()]
    unclear = {file for file, owner in found if owner is Owner.UNCLEAR}
    unclear -= {file for file, owner in found if owner is Owner.SERVER}
    names = {os.path.relpath(file, root) for file in unclear}
    if install and install.git:
        names.update(git.unclear_files(root, install))
    return sorted(names)
