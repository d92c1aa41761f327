"""Installs Node packages and projects."""

import json
import re
from pathlib import Path

from assay.prepare.runtimes.installers.layout import Layout
from assay.prepare.runtimes.programs import npm, npm_install


def is_project(folder: Path) -> bool:
    return (folder / "package.json").exists()


def install_folder(prefix: Path, root: Path, folder: Path, *pins: str) -> Layout:
    """Installs a copy of a folder as the package that it would publish."""
    if "prepare" in json.loads((folder / "package.json").read_bytes()).get("scripts", {}):
        npm(root, "install", cwd=folder)
    return install_package(prefix, root, str(folder), *pins)


def install_package(prefix: Path, root: Path, package: str, *pins: str) -> Layout:
    bins = npm_install(prefix, root, package, *pins)
    name = re.sub(r"(?<=.)@.*", "", package)
    package_folder = bins.parent.resolve() / name
    commands = [
        link.name for link in bins.glob("*") if link.resolve().is_relative_to(package_folder)
    ]
    command = commands[0] if len(commands) == 1 else None
    return Layout(bins=[str(bins.relative_to(prefix))], command=command, node=True)
