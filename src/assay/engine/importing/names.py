"""Names a case: by its question, or else by its transcript's folder, or else by its calls."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import gettempdir

from assay.base.secrets import MASKED
from assay.replies.paths import leaves
from assay.replies.reply import Call

MOST_WORDS = 6
LONGEST = 60
FEW_TOOLS = 3
# As in `run4`, `trial-02` or `2026-03-01`.
COUNTER = re.compile(r"[a-z]*[\d\W_]*\d", re.IGNORECASE)


def by_words(text: str) -> str:
    words = re.findall(r"\w+", re.sub("['\u2019]", "", text.replace(MASKED, " ")).lower())
    return "-".join(words[:MOST_WORDS])[:LONGEST].strip("-")


def by_calls(calls: Sequence[Call]) -> str:
    """Takes calls whose secrets are masked. Gives the first with its values, then other tools."""
    first, *others = list(dict.fromkeys(call.tool for call in calls))[:FEW_TOOLS]
    values = [str(value) for _, value in leaves(calls[0].args) if type(value) in (str, int)]
    said = by_words(" ".join(Path(value).name for value in values))
    name = "-".join(dict.fromkeys(re.findall(r"\w+", " ".join([first, said, *others]))))
    if len(name) > LONGEST:
        name = name[: LONGEST + 1].rsplit("-", 1)[0][:LONGEST]
    return name or "case"


def own_folders(files: Iterable[Path], project: Path) -> dict[Path, str]:
    """Returns the name of each file's folder, if it has one to itself. Counters are passed over."""
    folders = {file: file.resolve().parent for file in files}
    held = Counter(folders.values())
    named = {}
    for file, folder in folders.items():
        own = next(it for it in (folder, *folder.parents) if not COUNTER.fullmatch(it.name))
        if held[folder] == 1 and not _is_general(own, project):
            named[file] = own.name
    return named


def _is_general(folder: Path, project: Path) -> bool:
    """Tells whether it is a program's own, such as one under `~/.local`, or holds all work."""
    places = (project, Path.cwd(), Path.home(), Path(gettempdir()))
    if any(place.resolve().is_relative_to(folder) for place in places):
        return True
    return any(part.startswith(".") for part in folder.parts)
