"""The cache of artifacts. Nothing enters or leaves it without matching its pin."""

import shutil
from pathlib import Path

from assay import functions
from assay.errors import AssayError
from assay.files import digest_file, draft, lock
from assay.paths import CACHE
from assay.workspace.cohort import Cohort
from assay.workspace.pins import Artifact

MAX_BYTES = 4 * 2**30  # for an artifact whose pin has no size


def artifact_of(cohort: Cohort) -> Path | None:
    pin = cohort.artifact
    return fetch(cohort.root, str(cohort.case.artifact), pin) if pin else None


def fetch(root: Path, name: str, pin: Artifact) -> Path:
    """The artifact's cached copy, verified now. A missing or damaged one is fetched."""
    path = root / CACHE / "artifacts" / pin.sha256 / pin.file_name(name)
    with lock(path.parent.with_suffix(".lock")):
        if path.is_file() and not mismatch(path, pin):
            return path
        with draft(path) as arriving:
            try:
                _obtain(root, pin, arriving)
            except AssayError as error:
                raise AssayError(f"corpus.json: cannot fetch '{name}': {error}") from None
            if problem := mismatch(arriving, pin):
                raise AssayError(
                    f"corpus.json: '{name}' does not match its pin: {problem}. "
                    "If the new file is the one you want, update the pin."
                )
            arriving.chmod(0o444)
            arriving.replace(path)
    return path


def mismatch(path: Path, pin: Artifact) -> str | None:
    found, size = digest_file(path), path.stat().st_size
    if found != pin.sha256:
        return f"expected sha256 {pin.sha256}, found {found} ({size:,} bytes)"
    if pin.bytes not in (None, size):
        return f"the digest is right, but it has {size:,} bytes, not {pin.bytes:,}"
    return None


def _obtain(root: Path, pin: Artifact, target: Path) -> None:
    # Room past the pinned size lets a mismatch name the digest of a file that only grew a little.
    cap = MAX_BYTES if pin.bytes is None else 2 * pin.bytes + 2**20
    if pin.path:
        source = root / Path(pin.path).expanduser()
        if not source.is_file():
            raise AssayError(f"there is no file {pin.path}. Paths start at the workspace.")
        shutil.copyfile(source, target)
    elif pin.generator:
        functions.call(root, pin.generator, target)
    elif pin.url:
        from assay.corpus.download import download  # requests is slow to import

        download(pin.url, target, cap)
    else:
        from assay.corpus.packages import extract

        extract(root, pin, target, cap)
