"""What a trial's processes start with: a scratch folder, a short environment, a command line."""

import os
import shutil
from pathlib import Path

from assay.runtimes.runtime import Runtime, command_path, local
from assay.secrets import Secrets
from assay.supervisor.supervisor import Launch
from assay.templates import is_template, render_text
from assay.workspace.cohort import Cohort
from assay.workspace.config import Server

# Version managers' shims, such as pyenv's, need these to find the real program.
INHERITED = ("LOGNAME", "USER", "PYENV_ROOT", "PYENV_VERSION", "ASDF_DATA_DIR", "VOLTA_HOME")


def make_scratch(scratch: str) -> None:
    os.mkdir(scratch, 0o700)
    for name in ("home", "tmp", "work"):
        os.mkdir(f"{scratch}/{name}")


def furnish(scratch: str, cohort: Cohort, artifact: Path | None) -> Path | None:
    """Make the server's scratch folder. Returns the trial's own copy of the artifact."""
    make_scratch(scratch)
    if artifact is None:
        return None
    copy = Path(cohort.context(scratch)["artifact"]["path"])
    return Path(shutil.copyfile(artifact, copy))


def environment(scratch: str, path: str) -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | {
        "PATH": path,
        "HOME": f"{scratch}/home",
        "TMPDIR": f"{scratch}/tmp",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
    }


def server_launch(
    cohort: Cohort, server: Server, runtime: Runtime, scratch: str, secrets: Secrets
) -> Launch:
    root, context = cohort.root, cohort.context(scratch)
    path = runtime.search_path(root)

    def fill(text: str) -> str:
        return render_text(text, context)

    args = [secrets.expand(fill(it) if is_template(it) else local(root, it)) for it in server.args]
    env = secrets.expand_all({name: fill(value) for name, value in server.env.items()})
    command = command_path(root, server.command, path) or server.command
    return Launch([command, *args], environment(scratch, path) | env, context["scratch"])
