from pathlib import Path, PurePath

import pytest

from assay.base.errors import AssayError
from assay.prepare.runtimes.installers.python_project import PythonProject
from assay.prepare.runtimes.runners import without_runner
from assay.spec.config import Server

WORKSPACE = '[tool.uv.workspace]\nmembers = ["p/*"]\nexclude = ["p/old"]'
PACKAGE = '[project]\ndependencies = ["mcp"]'


def started(line, **install):
    command, *args = line.split()
    server = Server(command=command, args=args, install={"git": ".", **install})
    return without_runner(Path(), server)


@pytest.mark.parametrize(
    ("line", "argv", "folder"),
    [
        ("uv run app --directory x", "app --directory x", None),
        ("uv --directory a/b run -q -- app", "app", "a/b"),
        ("/opt/uv run --directory=./a/ server.py -v", "python server.py -v", "a"),
        ("uv run --project a python a/server.py", "python server.py", "a"),
        ("uv run -m app.server run", "python -m app.server run", None),
        ("uv run --with mcp[cli] fastmcp run server.py:mcp", "fastmcp run server.py:mcp", None),
        ("poetry -C a run app", "app", "a"),
        ("uv tool run app", "uv tool run app", None),
    ],
)
def test_a_trial_starts_what_the_runner_would(line, argv, folder):
    server = started(line)
    assert ([server.command, *server.args], server.install.folder) == (argv.split(), folder)


def test_a_build_of_the_users_own_keeps_its_command():
    assert started("uv run app", build="uv sync").command == "uv"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("uv run", "lacks the command"),
        ("uv run --env-file .env app", "Give its variables in 'env'"),
        ("uv run --upgrade app", "Leave it out"),
        ("uv run --directory ../other app", "outside the repository"),
    ],
)
def test_what_cannot_be_frozen_is_refused(line, message):
    with pytest.raises(AssayError, match=message):
        started(line)


@pytest.mark.parametrize(
    ("folder", "files", "lock"),
    [
        ("p/a", {"uv.lock": "", "pyproject.toml": WORKSPACE, "p/a/pyproject.toml": ""}, "uv.lock"),
        ("p/old", {"uv.lock": "", "pyproject.toml": WORKSPACE, "p/old/pyproject.toml": ""}, None),
        ("q/p/a", {"uv.lock": "", "pyproject.toml": WORKSPACE, "q/p/a/pyproject.toml": ""}, None),
        ("", {"pyproject.toml": PACKAGE, "requirements.txt": "mcp==1.9"}, "requirements.txt"),
        ("", {"pyproject.toml": PACKAGE, "requirements.txt": "pytest"}, None),
        ("", {"package.json": "{}", "requirements.txt": "mkdocs==1"}, None),
    ],
)
def test_which_lock_file_a_project_has(folder, files, lock):
    assert PythonProject(lambda name: files.get(str(name)), PurePath(folder)).lock == lock
