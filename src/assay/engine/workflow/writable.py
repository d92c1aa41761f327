"""Checks the folders that a run writes, since Snakemake meets a read-only one with a traceback."""

from pathlib import Path
from tempfile import TemporaryFile

from snakemake.common import get_appdirs

from assay.base.errors import AssayError
from assay.base.paths import GENERATED


def check_writable(root: Path) -> None:
    for name in GENERATED:
        _check(root / name, "Allow writing there, or run in a writable copy of the workspace.")
    source_cache = Path(get_appdirs().user_cache_dir, "snakemake/source-cache")
    _check(source_cache, "Snakemake keeps a cache there. Set XDG_CACHE_HOME to a writable folder.")


def _check(folder: Path, advice: str) -> None:
    nearest = folder
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise AssayError(f"Cannot write in {nearest} ({error.strerror}). {advice}") from None
