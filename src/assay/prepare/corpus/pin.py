"""Adds an artifact to `corpus.json`."""

import os
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from assay.base.errors import AssayError
from assay.base.files import digest_file, draft, write_json
from assay.base.paths import CACHE
from assay.base.schema import Json
from assay.base.secrets.declared import secrets_in
from assay.base.secrets.looks import may_hold_secret
from assay.prepare.corpus.cache import cached, obtain
from assay.spec.fields import NAME, NAME_ADVICE, as_name
from assay.spec.load import CORPUS, load_corpus
from assay.spec.pins import Artifact


def add_pin(root: Path, origin: str, name: str | None, licence: str | None) -> tuple[str, Json]:
    """Pins a URL or path, or updates its pin. Returns the artifact's name and entry."""
    entry = _origin_entry(origin)
    unpinned = Artifact(**entry, sha256="0" * 64)
    name = name or as_name(Path(unpinned.file_name("artifact")).stem) or "artifact"
    if not re.fullmatch(NAME, name):
        raise AssayError(f"Choose another --name: {NAME_ADVICE}.")
    corpus = load_corpus(root).declared()
    before = corpus.setdefault("artifacts", {}).get(name, entry)
    if not entry.items() <= before.items():
        raise AssayError(f"{CORPUS} already has another '{name}'. Give a --name.")
    with draft(root / CACHE / "artifacts" / name) as file:
        obtain(root, unpinned, file)
        entry = before | {"bytes": file.stat().st_size, "sha256": digest_file(file)}
        if licence:
            entry["licence"] = licence
        kept = cached(root, name, Artifact(**entry))
        kept.parent.mkdir(exist_ok=True)
        file.replace(kept)
    corpus["artifacts"][name] = entry
    write_json(root / CORPUS, corpus)
    return name, entry


def _origin_entry(origin: str) -> Json:
    url = urlsplit(origin)
    if url.scheme not in ("http", "https"):
        return {"path": origin if os.path.isabs(origin) else os.path.normpath(origin)}
    is_named = any(may_hold_secret(*pair) for pair in parse_qsl(url.query))
    if url.username or is_named or any(secrets_in("url", origin)):
        raise AssayError("That URL holds a secret. Download the file, and pin its path.")
    return {"url": origin}
