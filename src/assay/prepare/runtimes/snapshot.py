"""Undoes what a server wrote into its build."""

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

Stamp = tuple[int | str, ...]


class Snapshot:
    """Finds writes by sizes and times, so that a build which nobody writes to costs one walk."""

    def __init__(self, folder: Path, copies: Path, uncopied: Collection[str] = ()) -> None:
        """Keeps each file in `copies`, unless it is under a folder with an `uncopied` name."""
        self._folder = folder
        self._copies = copies
        self._stamps = dict(_stamps(str(folder)))
        shutil.rmtree(copies, ignore_errors=True)
        ignored = shutil.ignore_patterns("__pycache__", *uncopied)
        shutil.copytree(folder, copies, symlinks=True, ignore=ignored)

    def restore(self) -> bool:
        """Returns whether it could. It cannot if something without a copy has changed."""
        now = dict(_stamps(str(self._folder)))
        if now == self._stamps:
            return True
        lost = [name for name, stamp in self._stamps.items() if now.get(name) != stamp]
        if not all(os.path.lexists(self._copies / name) for name in lost):
            return False
        try:
            for name, stamp in reversed(now.items()):
                if self._stamps.get(name) != stamp:
                    _remove(self._folder / name)
            for name in lost:  # a folder comes before what it holds
                _copy(self._copies / name, self._folder / name)
        except OSError:
            return False
        return dict(_stamps(str(self._folder))) == self._stamps


def _stamps(folder: str, above: str = "") -> Iterator[tuple[str, Stamp]]:
    for entry in os.scandir(folder):
        name = above + entry.name
        if entry.is_symlink():
            yield name, (stat.S_IFLNK, os.readlink(entry))
        elif not entry.is_dir():
            # Not the ctime, which moves when pnpm links the same file into another project.
            status = entry.stat()
            yield name, (status.st_mode, status.st_size, status.st_mtime_ns)
        elif entry.name != "__pycache__":
            yield name, (stat.S_IFDIR,)
            yield from _stamps(entry.path, f"{name}/")


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        target.mkdir()
    else:
        shutil.copy2(source, target, follow_symlinks=False)
