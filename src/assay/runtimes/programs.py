"""Programs that servers call: pinned in `envs/` and installed from conda-forge, or on PATH."""

import asyncio
import shutil
from pathlib import Path

from assay.commands import run
from assay.errors import AssayError
from assay.files import digest_file, digest_json
from assay.model import Model
from assay.paths import CACHE, WORKFLOW
from assay.runtimes.prefix import built
from assay.workspace.document import Document
from assay.workspace.fields import Command


class Env(Model):
    """A file in `envs/`."""

    conda: list[str] = []
    """Exact conda-forge packages, as `name==version`. Without any, the program is on PATH."""
    version: Command
    """The command that makes the program print its version."""
    missing: str = "Install it."
    """What to do when it is not on PATH."""


class Program(Model):
    version: str
    """As the program prints it, which need not be its package's version."""
    digests: dict[str, str]
    """Of the pinned packages, or of the executable."""
    bin: str
    """Its folder, relative to the workspace if it lies there."""

    def folder(self, root: Path) -> Path:
        return root / self.bin


def pinned(root: Path, name: str) -> Env | None:
    """A workspace's own `envs/` goes before the one that Assay brings."""
    file = f"envs/{name}.yaml"
    homes = (home for home in (root, WORKFLOW) if (home / file).exists())
    return next((Document(home, file).parse(Env) for home in homes), None)


def identity(root: Path, name: str) -> object:
    """Changes when `provide` would give another program, and installs nothing."""
    env = pinned(root, name)
    if env and env.conda:
        return env.conda
    found = shutil.which(env.version[0] if env else name)
    return found and [found, digest_file(Path(found))]


def provide(root: Path, name: str) -> Program:
    env = pinned(root, name) or Env(version=[name, "--version"])
    if not env.conda:
        return _on_path(env)
    prefix = CACHE / "programs" / f"{name}-{digest_json(env.conda)[:16]}"

    def build() -> Program:
        digests = asyncio.run(_install(env.conda, root / prefix))
        version = run(env.version, first=[root / prefix / "bin"]).strip()
        return Program(version=version, digests=digests, bin=str(prefix / "bin"))

    return built(root / prefix, Program, build)


def _on_path(env: Env) -> Program:
    name = env.version[0]
    if not (found := shutil.which(name)):
        raise AssayError(f"the program '{name}' is not on PATH. {env.missing}")
    try:
        version = run(env.version).strip().partition("\n")[0]
    except AssayError:
        version = "unknown: it does not print one"
    path = Path(found).absolute()
    return Program(version=version, digests={name: digest_file(path)}, bin=str(path.parent))


async def _install(specs: list[str], prefix: Path) -> dict[str, str]:
    import rattler  # slow to import, and rarely needed

    try:
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=virtual)
        await rattler.install(records, target_prefix=prefix, show_progress=False)
    except Exception as error:  # rattler's errors have no common base
        raise AssayError(
            f"cannot install {', '.join(specs)} from conda-forge: {error}. "
            "Check the network and the pin in envs/."
        ) from None
    wanted = {spec.partition("=")[0] for spec in specs}
    return {
        record.file_name: (record.sha256 or b"").hex()
        for record in records
        if record.name.normalized in wanted
    }
