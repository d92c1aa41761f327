"""A revision of a git repository, or its working tree, built into a frozen runtime.

The user's checkout is only ever read.
"""

import os
import shutil
from pathlib import Path

from assay.commands import run
from assay.errors import AssayError, suggest
from assay.runtimes.table import ASSAYS_OWN, BESIDE_SOURCES
from assay.workspace.config import Install


def _remote(install: Install) -> bool:
    return "://" in str(install.git) or str(install.git).startswith("git@")


def _top(root: Path, install: Install) -> Path:
    try:
        folder = root / os.path.expanduser(str(install.git))
        return Path(run(["git", "-C", folder, "rev-parse", "--show-toplevel"]).rstrip("\n"))
    except AssayError as error:
        raise AssayError(f"config.yaml: '{install.git}' is not a git repository: {error}") from None


def commit_of(root: Path, install: Install) -> str | None:
    """None for the working tree."""
    if (rev := install.rev) is None:
        if _remote(install):
            raise AssayError("config.yaml: a remote repository has no working tree. Give a 'rev'.")
        return None
    if _remote(install):
        names = [f"refs/tags/{rev}^{{}}", f"refs/tags/{rev}", f"refs/heads/{rev}", rev]
        listed = "" if len(rev) == 40 else run(["git", "ls-remote", "--", str(install.git), *names])
        found = {ref: commit for commit, ref in map(str.split, listed.splitlines())}
        commit = next(
            (found[name] for name in names if name in found), rev if len(rev) == 40 else None
        )
    else:
        ask = ["git", "-C", str(_top(root, install)), "rev-parse", "--verify", "--end-of-options"]
        try:
            commit = run([*ask, f"{rev}^{{commit}}"]).strip()
        except AssayError:
            commit = None
    if commit is None:
        branches = [
            "git",
            "-C",
            str(root / os.path.expanduser(str(install.git))),
            "branch",
            "--all",
            "--format=%(refname:short)",
        ]
        hint = "Check its name." if _remote(install) else suggest(rev, run(branches).split())[:300]
        raise AssayError(f"config.yaml: the repository has no revision '{rev}'. {hint}")
    return commit


def working_files(root: Path, install: Install) -> tuple[Path, list[Path]]:
    """The repository's top, and the files that `git add -A` would commit, but for Assay's own."""
    top = _top(root, install)
    listed = run(["git", "-C", top, "ls-files", "-z", "--cached", "--others", "--exclude-standard"])
    files = (
        top / name for name in listed.split("\0") if BESIDE_SOURCES.isdisjoint(Path(name).parts)
    )
    own = [root.resolve() / name for name in ASSAYS_OWN]
    return top, [it for it in files if it.is_file() and not any(map(it.is_relative_to, own))]


def check_out(target: Path, root: Path, install: Install, commit: str | None) -> None:
    if commit is None:
        top, files = working_files(root, install)
        return copy_files(files, top, target)
    source = str(install.git) if _remote(install) else str(_top(root, install))
    run(["git", "init", "--quiet", target])
    run(["git", "-C", target, "fetch", "--quiet", "--depth=1", "--", source, commit])
    run(["git", "-C", target, "checkout", "--quiet", commit])
    # A commit that only edits a study is no new runtime.
    if not _remote(install) and root.resolve().is_relative_to(source):
        inside = root.resolve().relative_to(source)
        run(
            [
                "git",
                "-C",
                target,
                "rm",
                "-rq",
                "--ignore-unmatch",
                "--",
                *(inside / it for it in ASSAYS_OWN),
            ]
        )
    return None


def copy_files(files: list[Path], top: Path, target: Path) -> None:
    target.mkdir()
    for file in files:
        copy = target / file.relative_to(top)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
