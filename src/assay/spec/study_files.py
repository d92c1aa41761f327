"""Which files are a workspace's studies, and which a run does not cover."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.spec.config import Config
from assay.spec.document import Document
from assay.spec.fields import NAME, NAME_ADVICE

FOLDER = "studies"
SUFFIXES = (".yaml", ".yml")


def matches(root: Path, pattern: str) -> list[str]:
    if (root / pattern).is_file():
        return [pattern]
    return sorted(glob.glob(pattern, root_dir=root))


def matching(root: Path, patterns: Iterable[str]) -> list[str]:
    return [file for pattern in patterns for file in matches(root, pattern)]


def configured(root: Path, config: Config) -> list[str]:
    """Lists the files that a run with no `--config` reads."""
    files = matching(root, config.studies)
    optional = [file for file in files if file.endswith(".yml")]
    if "studies" in config.model_fields_set or not optional:
        return files
    # The default once passed over .yml, so such a file may be only a part of a .yaml study.
    bases = set()
    for file in set(files) - set(optional):
        base = _top_level(root, file).get("extends")
        if isinstance(base, str):
            bases.add((root / file).parent.joinpath(base).resolve())
    return [file for file in files if file not in optional or (root / file).resolve() not in bases]


def by_name(root: Path, files: Iterable[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for file in files:
        name = Path(file).stem
        if not re.fullmatch(NAME, name):
            raise AssayError(f"{file}: rename it, since it names the study: {NAME_ADVICE}.")
        first = named.setdefault(name, file)
        if not (root / first).samefile(root / file):
            raise AssayError(f"{file} and {first} name the same study. Rename one.")
    return named


def left_out(root: Path, config: Config, read: Iterable[str]) -> list[str]:
    """Lists the config's studies that are not among the files that were `read`."""
    return _without(root, configured(root, config), read)


def unmatched(root: Path, config: Config, read: Iterable[str]) -> list[str]:
    """Lists the study files that neither the config names nor a run has `read`."""
    files = configured(root, config)
    found = _yaml_files(root, f"{FOLDER}/**")
    for folder in {Path(pattern).parent for pattern in config.studies}:
        # Outside studies/, YAML files may belong to other programs.
        for file in _without(root, _yaml_files(root, str(folder / "*")), [*files, *found]):
            if _top_level(root, file).keys() & {"arms", "extends"}:
                found.append(file)
    return sorted(_without(root, found, [*files, *read]))


def _yaml_files(root: Path, pattern: str) -> list[str]:
    files = glob.glob(pattern, root_dir=root, recursive=True)
    return [file for file in files if file.lower().endswith(SUFFIXES)]


def _without(root: Path, files: Iterable[str], others: Iterable[str]) -> list[str]:
    excluded = {(root / file).resolve() for file in others}
    return [file for file in dict.fromkeys(files) if (root / file).resolve() not in excluded]


def _top_level(root: Path, file: str) -> Json:
    try:
        value = Document(root, file).value
    except AssayError:
        return {}
    return value if isinstance(value, dict) else {}
