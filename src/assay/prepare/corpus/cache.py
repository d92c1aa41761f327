"""The cache of artifacts. Nothing enters or leaves it without matching its pin."""

import hashlib
import os
import shutil
from pathlib import Path
from urllib.parse import quote

from assay.base import functions
from assay.base.errors import AssayError
from assay.base.files import digest_file, draft, lock
from assay.base.paths import CACHE
from assay.spec.pins import Artifact
from assay.spec.study import Case

MAX_BYTES = 4 * 2**30  # for an artifact whose pin has no size
MIRROR = "ASSAY_MIRROR"  # folders to search by digest before any download
NO_DOWNLOAD = "ASSAY_NO_DOWNLOAD"  # turns off URLs and GitHub, but not pip and npm


class Unavailable(AssayError):
    """The artifact's origin did not give it."""


def cached(root: Path, name: str, pin: Artifact) -> Path:
    return root / CACHE / "artifacts" / pin.digest / pin.file_name(name)


def is_absent(root: Path, case: Case, pin: Artifact | None) -> bool:
    """Tells whether the case is skipped, because its optional artifact could not be fetched."""
    if not pin or not pin.optional:
        return False
    return not cached(root, str(case.artifact), pin).exists()


def artifact_of(root: Path, case: Case, pin: Artifact | None) -> Path | None:
    return fetch(root, str(case.artifact), pin) if pin else None


def fetch(root: Path, name: str, pin: Artifact) -> Path:
    """Returns the artifact's cached copy, verified now. A missing or damaged one is fetched."""
    path = cached(root, name, pin)
    with lock(path.parent.with_suffix(".lock")):
        if path.is_file() and not mismatch(path, pin):
            return path
        with draft(path) as arriving:
            try:
                obtain(root, pin, arriving)
            except AssayError as error:
                raise Unavailable(f"corpus.json: cannot fetch '{name}': {error}") from None
            if problem := mismatch(arriving, pin):
                raise AssayError(
                    f"corpus.json: '{name}' does not match its pin: {problem}. "
                    "If the new file is the one you want, update the pin."
                )
            arriving.chmod(0o444)
            arriving.replace(path)
    return path


def mismatch(path: Path, pin: Artifact) -> str | None:
    """Says how the file differs from its pin, or returns None if it matches."""
    size = path.stat().st_size
    if pin.sha256 and (found := digest_file(path)) != pin.sha256:
        return f"expected sha256 {pin.sha256}, found {found} ({size:,} bytes)"
    if pin.git_blob:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % size)).hexdigest()
        if found != pin.git_blob:
            return f"expected git blob {pin.git_blob}, found {found} ({size:,} bytes)"
    if pin.bytes not in (None, size):
        return f"the digest is right, but it has {size:,} bytes, not {pin.bytes:,}"
    return None


def obtain(root: Path, pin: Artifact, target: Path) -> None:
    """Put what the origin gives at `target`, unchecked."""
    # Room past the pinned size lets a mismatch name the digest of a file that only grew a little.
    cap = MAX_BYTES if pin.bytes is None else 2 * pin.bytes + 2**20
    if pin.path:
        source = root / Path(pin.path).expanduser()
        if not source.is_file():
            raise AssayError(f"there is no file {pin.path}. Paths start at the workspace.")
        shutil.copyfile(source, target)
    elif pin.generator:
        functions.call(root, pin.generator, target)
    elif copy := _in_mirror(pin):
        shutil.copyfile(copy, target)
    elif pin.npm or pin.pypi:
        from assay.prepare.corpus.packages import extract  # requests is slow to import

        extract(root, pin, target, cap)
    elif pin.mirrored or os.environ.get(NO_DOWNLOAD):
        raise AssayError(f"no mirror has it. Set {MIRROR} to a folder that does.")
    else:
        from assay.prepare.corpus.download import download

        on_github = f"https://raw.githubusercontent.com/{pin.github}/{pin.commit}/"
        download(pin.url or on_github + quote(str(pin.member)), target, cap)


def _in_mirror(pin: Artifact) -> Path | None:
    for folder in filter(None, os.environ.get(MIRROR, "").split(os.pathsep)):
        if not os.path.isdir(folder):
            raise AssayError(f"{MIRROR} names {folder}, which is not a folder.")
        for file in sorted(Path(folder).rglob("*")):
            right_size = file.is_file() and pin.bytes in (None, file.stat().st_size)
            if right_size and not mismatch(file, pin):
                return file
    return None
