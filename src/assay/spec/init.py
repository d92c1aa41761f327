"""Writes a first workspace."""

import textwrap
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.paths import GENERATED, PACKAGE
from assay.base.schema import Json
from assay.spec.editing import inline, spell

TEMPLATE = Path(__file__).with_name("template")
FILES = ("config.yaml", "studies/example.yaml", "example_server.py")


def write_workspace(folder: Path, servers: dict[str, Json]) -> list[str]:
    """Writes a first workspace and returns its files, or writes none if one is already there."""
    texts = {name: (TEMPLATE / name).read_text() for name in FILES}
    if servers:
        imported = spell(
            {
                name: {key: inline(value) for key, value in server.items()}
                for name, server in servers.items()
            }
        )
        texts["config.yaml"] += textwrap.indent(imported, "  ")
    texts["corpus.json"] = '{\n  "$schema": ".schemas/corpus.json",\n  "artifacts": {}\n}\n'
    if taken := [name for name in texts if (folder / name).exists()]:
        raise AssayError(
            f"{folder / taken[0]} is already there, so nothing was written. "
            "Give a new folder, as in `assay init bench`."
        )
    written = list(texts)
    for name in ("config", "corpus", "study"):
        texts[f".schemas/{name}.json"] = (PACKAGE / f"schemas/{name}.json").read_text()
    texts[".gitignore"] = "".join(f"/{name}/\n" for name in GENERATED)
    for name, text in texts.items():
        path = folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    return written
