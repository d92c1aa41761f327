"""Which release a package stands for when it is named by `@latest`, a range or no version.

A run asks the registry once, as it starts. Its jobs read the answer from the cache.
"""

import json
import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from assay.base import files
from assay.base.commands import run
from assay.base.errors import AssayError, warn
from assay.base.paths import CACHE
from assay.prepare.runtimes.programs import provide
from assay.spec.config import Install, Server

ANSWERS = Path(CACHE, "releases")
NPM = re.compile(r"(?P<name>(@[\w.-]+/)?\w[\w.-]*)(@(?P<version>[^:/]*))?")
NPM_VERSION = re.compile(r"[=v]?\d+\.\d+\.\d+([-+][\w.+-]+)?")
ARCHIVES = (".whl", ".zip", ".gz", ".tgz")


def look_up(root: Path, servers: Iterable[Server]) -> None:
    """Asks the registries for the servers' releases. Without an answer, the last one stands."""
    installs = [server.install for server in servers if server.install]
    for install in {_answer_file(root, each): each for each in installs if _is_open(each)}.values():
        _look_up(root, install)


def _look_up(root: Path, install: Install) -> None:
    answer = _answer_file(root, install)
    try:
        files.write(answer, _ask_npm(root, install) if install.npm else _ask_pypi(root, install))
    except AssayError as error:
        if answer.exists():  # otherwise the install will say what is wrong
            warn(
                f"cannot look up {install.npm or install.pypi}, so {answer.read_text()} is used "
                f"again. There may be a newer release. {error}"
            )


def exact(root: Path, install: Install) -> Install:
    """Returns the install with the release that was last looked up."""
    answer = _answer_file(root, install)
    if not answer.exists():
        return install
    return install.model_copy(update={"npm" if install.npm else "pypi": answer.read_text()})


def release_in(prefix: Path, install: Install) -> str | None:
    """Returns the name and version of the package as the prefix holds it."""
    if install.npm and (named := NPM.fullmatch(install.npm)):
        manifest = prefix / "node_modules" / named["name"] / "package.json"
        if manifest.exists():
            return f"{named['name']}@{json.loads(manifest.read_bytes())['version']}"
    if required := _requirement(install):
        folders = [str(folder) for folder in prefix.glob("lib/python*/site-packages")]
        for found in metadata.distributions(name=required.name, path=folders):
            return _spell(required, found.version)
    return None


def for_pip(package: str) -> str:
    """Turns uvx's `name@version` and `name@latest` into what pip takes."""
    return re.sub(r"@(?=\d[\w.!+]*$)", "==", re.sub(r"(@|==)latest$", "", package))


def _requirement(install: Install) -> Requirement | None:
    """Returns None for what is no package of a registry, such as a file or a URL."""
    if not install.pypi or install.pypi.endswith(ARCHIVES):
        return None
    try:
        required = Requirement(for_pip(install.pypi))
    except InvalidRequirement:
        return None
    return None if required.url else required


def _is_open(install: Install) -> bool:
    if install.npm and not install.npm.endswith(ARCHIVES):
        named = NPM.fullmatch(install.npm)
        return bool(named and not NPM_VERSION.fullmatch(named["version"] or ""))
    required = _requirement(install)
    return required is not None and not any(
        clause.operator in ("==", "===") and "*" not in clause.version
        for clause in required.specifier
    )


def _answer_file(root: Path, install: Install) -> Path:
    return root / ANSWERS / files.digest_json([install.npm, install.pypi])[:16]


def _ask_pypi(root: Path, install: Install) -> str:
    required = _requirement(install)
    assert required
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--retries=1", "--timeout=20"]
    only_look = ["--dry-run", "--no-deps", "--ignore-installed", "--report=-"]
    report = json.loads(run([*pip, *only_look, str(required)], cwd=root))
    return _spell(required, report["install"][0]["metadata"]["version"])


def _spell(required: Requirement, version: str) -> str:
    extras = f"[{','.join(sorted(required.extras))}]" if required.extras else ""
    return f"{required.name}{extras}=={version}"


def _ask_npm(root: Path, install: Install) -> str:
    # Unlike `npm view`, this picks from a range as `npm install` does.
    pack = ["npm", "pack", "--dry-run", "--json", "--prefer-online", "--fetch-retries=0"]
    node = provide(root, "node").folder(root)
    packed = json.loads(run([*pack, str(install.npm)], cwd=root, first=[node]))
    return f"{packed[0]['name']}@{packed[0]['version']}"
