"""Installs a server into a prefix that still works after the workspace has moved."""

import json
import re
import shutil
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from assay.commands import run
from assay.errors import AssayError
from assay.runtimes.programs import npm, npm_install
from assay.runtimes.table import source_files
from assay.workspace.config import Install

# pip writes the interpreter's full path, behind /bin/sh if that path is long or has a space.
SHEBANG = re.compile(rb"\A#!(/bin/sh\n'''exec' .*\n' '''|.*/bin/python[\d.]*)\n")


def uses_node(root: Path, install: Install) -> bool:
    if install.path is None:
        return install.npm is not None
    return not _is_python(root / install.path) and (root / install.path / "package.json").exists()


def install_into(prefix: Path, root: Path, install: Install) -> Path:
    """Returns the folder that holds the server's commands."""
    if install.npm:
        return npm_install(prefix, root, install.npm)
    if install.pypi:
        return _pip(prefix, root, install.pypi)
    folder = (root / str(install.path)).resolve()
    with TemporaryDirectory() as temporary:
        # Builds leave files behind, so they work on a copy.
        copy = Path(temporary, folder.name)
        for file in source_files(root, [str(folder)]):
            target = copy / file.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)
        if _is_python(copy):
            extras = f"[{','.join(install.extras)}]" if install.extras else ""
            return _pip(prefix, root, f"{copy}{extras}")
        if not (copy / "package.json").exists():
            raise AssayError(f"{install.path} has no pyproject.toml, setup.py or package.json.")
        if "prepare" in json.loads((copy / "package.json").read_bytes()).get("scripts", {}):
            npm(root, "install", cwd=copy)
        return npm_install(prefix, root, str(copy))


def _is_python(folder: Path) -> bool:
    return (folder / "pyproject.toml").exists() or (folder / "setup.py").exists()


def _pip(prefix: Path, root: Path, package: str) -> Path:
    venv.create(prefix, symlinks=True)
    commands = prefix / "bin"
    run(
        [sys.executable, "-m", "pip", "--python", commands / "python", "install", package], cwd=root
    )
    for script in commands.iterdir():
        if script.name.lower().startswith("activate"):
            script.unlink()
        elif script.is_file() and not script.is_symlink():
            # A trial's PATH starts with this folder.
            script.write_bytes(SHEBANG.sub(b"#!/usr/bin/env python\n", script.read_bytes()))
    return commands
