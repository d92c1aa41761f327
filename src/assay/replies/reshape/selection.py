"""Decides which parts of a reply's data stay.

Here a path starts with a dot unless it starts with rows, so that the root is the empty path.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from assay.replies.formats import json_text
from assay.replies.paths import children, is_row
from assay.replies.reshape.model import Reshape

Selection = dict[str | int, "Selection"] | None
"""The keys or indexes that stay, each with a selection of its own. None selects everything."""


class Selector:
    """Selects from each copy of one reply."""

    def __init__(self, reshape: Reshape, wrapper: str | None) -> None:
        """`wrapper` is the key under which the structured copy has what the text has bare."""
        self._reshape = reshape
        self._root = f".{wrapper}" if wrapper else ""
        self._keep = self._spellings(*reshape.keep)
        self._drop = self._spellings(*reshape.drop)
        self._most_rows = {
            spelling: most
            for path, most in reshape.rows.items()
            for spelling in self._spellings(_as_rows(path))
        }
        self._above_kept = _above(self._keep)
        self._above_named = _above([*self._keep, *self._drop, *self._most_rows])

    def select(self, data: Any, path: str = "", is_under_kept: bool = False) -> Selection:
        is_kept = is_under_kept or not self._keep
        data = self._opened(data, path)
        if not isinstance(data, dict | list):
            return None
        if is_kept and not self._reshape.drop_empty and path not in self._above_named:
            return None
        selection: dict[str | int, Selection] = {}
        rows = 0
        for step, value in children(data):
            below = _below(path, step)
            rows += is_row(step)
            if below in self._drop or rows > self._most_rows.get(below, rows):
                continue
            stays = is_kept or below in self._keep
            if not (stays or below in self._above_kept or below == self._root):
                continue
            inner = self.select(value, below, stays)
            may_go = self._reshape.drop_empty and isinstance(data, dict) and below != self._root
            if not (may_go and (inner == {} or value in (None, "", [], {}))):
                selection[step] = inner
        is_whole = len(selection) == len(data) and all(each is None for each in selection.values())
        return None if is_whole else selection

    def matched(self, copies: Iterable[Any]) -> set[str]:
        """Returns those of the reshape's paths that some copy has, as they were written."""
        present = {path for data in copies for path in self._paths(data, "")}
        reshape = self._reshape
        meant = {path: path for path in reshape.paths} | {p: _as_rows(p) for p in reshape.rows}
        return {written for written, path in meant.items() if present & self._spellings(path)}

    def _paths(self, data: Any, path: str) -> Iterator[str]:
        yield path
        data = self._opened(data, path)
        if isinstance(data, dict | list) and path in self._above_named:
            for step, value in children(data):
                yield from self._paths(value, _below(path, step))

    def _opened(self, value: Any, path: str) -> Any:
        """Reads the JSON in a string, if a path leads into it."""
        if isinstance(value, str) and path and path in self._above_named:
            return json_text.read(value)
        return value

    def _spellings(self, *paths: str) -> set[str]:
        """Spells paths for every copy: one may wrap what another has bare, or as a single row."""
        spellings = set()
        for path in paths:
            bare = path if path.startswith("[]") else f".{path}"
            spellings.add(bare)
            if bare.startswith((f"{self._root}.", f"{self._root}[]")):
                bare = bare.removeprefix(self._root)
            forms = {bare}
            if bare.startswith("[]."):
                forms.add(bare.removeprefix("[]"))
            elif bare.startswith("."):
                forms.add(f"[]{bare}")
            spellings |= forms | {self._root + form for form in forms}
        return spellings


def _below(path: str, step: str | int) -> str:
    return f"{path}[]" if is_row(step) else f"{path}.{step}"


def _above(paths: Iterable[str]) -> set[str]:
    return {path[:end] for path in paths for end, mark in enumerate(path) if mark in ".["}


def _as_rows(path: str) -> str:
    return path.removesuffix("[]") + "[]"
