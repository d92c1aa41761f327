"""Finds the local modules that a Python or JavaScript script loads, by reading it."""

import ast
import os
import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path

JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
RELATIVE_IMPORT = re.compile(
    r"""\b(?:from|import|require)\s*\(?\s*["'`](\.\.?(?:/[^"'`]*)?)["'`]"""
)
# A module that is chosen as the script runs could be any file beside it.
COMPUTED_JAVASCRIPT = re.compile(r"""\b(?:import|require)\(\s*(?!\s|["'`][^"'`$]*["'`]\s*\))""")
COMPUTED_PYTHON = re.compile(
    r"\b(?:import_module|__import__|spec_from_file_location|run_path|run_module)\("
)


def loaded_by(script: Path, search: list[Path], foreign: Collection[Path]) -> set[Path]:
    """Returns the script, and the files that it may load, directly or through others.

    Python also looks in `search`. Files in `foreign` count only where an import names them.
    """
    search = [script.parent, *search]
    found = {script}
    unread = [script]
    while unread:
        for file in _imports_of(unread.pop(), search, foreign):
            module = Path(os.path.normpath(file))
            if module not in found and os.path.isfile(module):
                found.add(module)
                unread.append(module)
    return found


def python_module(folder: Path, name: str) -> Iterator[Path]:
    """Yields each file that importing a dotted name from this folder could run."""
    for part in filter(None, name.split(".")):
        yield folder / f"{part}.py"
        folder = folder / part
        yield folder / "__init__.py"


def _imports_of(file: Path, search: list[Path], foreign: Collection[Path]) -> Iterator[Path]:
    suffixes: tuple[str, ...]
    if file.suffix == ".py":
        text = file.read_text(encoding="utf-8-sig", errors="replace")
        yield from _python_imports(file, text, search)
        computed = COMPUTED_PYTHON.search(text)
        suffixes = (".py",)
    elif file.suffix in JAVASCRIPT:
        text = file.read_text(errors="replace")
        yield from _javascript_imports(file, text)
        computed = COMPUTED_JAVASCRIPT.search(text)
        suffixes = JAVASCRIPT
    else:
        return
    if computed:
        for sibling in file.parent.iterdir():
            if sibling.suffix in suffixes and sibling not in foreign:
                yield sibling


def _python_imports(file: Path, text: str, search: list[Path]) -> Iterator[Path]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError):  # it may be written for a newer Python
        yield from file.parent.glob("*.py")
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
            folders = search
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            folders = list(file.parents[node.level - 1 : node.level]) if node.level else search
        else:
            continue
        for folder in folders:
            for name in names:
                yield from python_module(folder, name)


def _javascript_imports(file: Path, text: str) -> Iterator[Path]:
    for name in RELATIVE_IMPORT.findall(text):
        target = file.parent / name
        yield target
        if target.suffix in JAVASCRIPT:  # TypeScript names a module by what it compiles to
            yield target.with_suffix(target.suffix.replace("j", "t"))
        for suffix in (*JAVASCRIPT, ".json"):
            yield Path(f"{target}{suffix}")
            yield target / f"index{suffix}"
