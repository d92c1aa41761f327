"""Asks before drafted calls run on data or credentials that came from a client's settings."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from assay.base.errors import AssayError, warn
from assay.base.escape import plain
from assay.base.schema import Json
from assay.base.secrets import masked
from assay.prepare.sides.start import Start
from assay.spec.calls import Calls
from assay.spec.diff_settings import SETTINGS, DiffSettings, remember
from assay.spec.editing import inline, spell


def ask_for_drafted(
    project: Path, cases: Mapping[str, Calls], starts: Iterable[Start], settings: DiffSettings
) -> None:
    """A tool can be wrongly marked read-only. What the settings name, the user has chosen."""
    found = [each for each in starts if each.has_own_arguments or each.env.keys() - settings.env]
    if not (found and any(each.if_read_only and not each.imported for each in cases.values())):
        return
    start = found[-1]
    wanted: Json = {"command": start.words}
    if start.env:
        wanted["env"] = start.env | settings.env
    lines = masked(spell({key: inline(value) for key, value in wanted.items()})).strip()
    said = (
        f"The calls that Assay drafted would run with what it found in {start.source}, which may "
        "be your real data or credentials."
    )
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise AssayError(
            f"{said} None was made. To allow that, put this in {SETTINGS}, "
            f"or the same with test data:\n{lines}"
        )
    question = f"{said}\n{lines}\nUse this, and keep it in {SETTINGS}? [y/N] "
    print(plain(question, keep="\n"), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise AssayError(
            f"No drafted call was made. Put those lines in {SETTINGS}, with test data."
        )
    # The command goes last, since it ends the asking.
    if not all(remember(project, key, wanted[key]) for key in reversed(wanted)):
        warn(f"That could not be added to {SETTINGS}. Write it there, or you will be asked again.")
