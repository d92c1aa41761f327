"""Runs `assay diff` on seeded branches of a 15-tool server, and fails if it misjudges one.

The server and its branches were written by a model that saw the command's contract, not its code.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from branches import BRANCHES

HERE = Path(__file__).parent
SOURCE = (HERE / "tracker.py").read_text()
ASSAY = Path(sys.executable).with_name("assay")


def make_repository(folder):
    (folder / ".assay").mkdir()
    shutil.copy(HERE / "calls.yaml", folder / ".assay")
    # The server's random ids would earn each branch ten repeats.
    (folder / ".assay/config.yaml").write_text("max_repeats: 3\n")
    (folder / "tracker.py").write_text(SOURCE)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in ("init -qb main", "add .", "commit -qm First", "checkout -qb branch"):
        subprocess.run([*git, *step.split()], cwd=folder, check=True)


def mistake(branch, folder):
    """Says how `assay diff` misjudges the branch, if it does."""
    (folder / "tracker.py").write_text(branch.apply(SOURCE))
    command = [ASSAY, "diff", "--json", "--", sys.executable, "-S", "tracker.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != branch.exit:
        return f"exit {done.returncode}, not {branch.exit}\n{done.stdout}{done.stderr}"
    wanted = {"tool": branch.tool, "path": branch.path, "needed": branch.needed}
    wanted = {key: value for key, value in wanted.items() if value is not None}
    said = json.loads(done.stdout)
    findings = [finding for section in branch.sections for finding in said[section]]
    if branch.sections and not any(wanted.items() <= finding.items() for finding in findings):
        return f"{wanted} is not among {findings}"
    return None


def main():
    known = {branch.name: branch for branch in BRANCHES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Any of: {', '.join(known)}")
    names = parser.parse_args().names or list(known)
    if unknown := set(names) - known.keys():
        parser.error(f"there is no branch '{min(unknown)}'")
    wrong = 0
    with TemporaryDirectory() as temporary:
        make_repository(Path(temporary))
        for name in names:
            problem = mistake(known[name], Path(temporary))
            wrong += problem is not None
            print(f"{name}: {problem or f'exit {known[name].exit}, as expected'}", flush=True)
    print(f"{len(names) - wrong} of {len(names)} branches were judged as expected.")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
