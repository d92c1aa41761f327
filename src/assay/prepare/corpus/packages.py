"""Members of npm and PyPI packages. npm and pip do the fetching, so the user's settings apply."""

import sys
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from assay.base.commands import run
from assay.base.errors import AssayError, suggest
from assay.prepare.corpus.download import CHUNK, save
from assay.prepare.runtimes.programs import npm
from assay.spec.pins import Artifact


def extract(root: Path, pin: Artifact, target: Path, cap: int) -> None:
    """Saves the pin's member at `target`. No code of the package runs, and no more is unpacked."""
    with TemporaryDirectory() as folder:
        archive = _download(root, pin, Path(folder))
        member = str(pin.member)
        if pin.npm:
            with tarfile.open(archive) as tar:
                _require(member, [entry.name for entry in tar if entry.isfile()])
                source = tar.extractfile(member)
                assert source
                save(_chunks(source), target, cap)
        else:
            with zipfile.ZipFile(archive) as wheel:
                _require(member, wheel.namelist())
                save(_chunks(wheel.open(member)), target, cap)


def _download(root: Path, pin: Artifact, folder: Path) -> Path:
    if pin.npm:
        npm(root, "pack", "--ignore-scripts", "--pack-destination", folder, pin.npm)
    else:
        flags = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
        pip = [sys.executable, "-m", "pip", "download", *flags]
        run([*pip, "--dest", folder, str(pin.pypi)], cwd=root)
    [archive] = folder.iterdir()
    return archive


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(CHUNK):
        yield chunk


def _require(member: str, names: list[str]) -> None:
    if member not in names:
        raise AssayError(f"the package has no file '{member}'. {suggest(member, names)[:500]}")
