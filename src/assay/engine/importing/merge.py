"""Adds the new cases to the end of the calls file, so that no byte of the user's changes."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

from assay.base.errors import AssayError, suggest
from assay.base.files import draft, lock
from assay.base.paths import DIFF_LOCK
from assay.engine.diff.draft import OPENING, read_only_tools
from assay.engine.diff.study import make_folder
from assay.engine.importing.cases import Asked, asked_in, identity, servers_in
from assay.spec.calls import CALLS, Calls, read_calls
from assay.spec.diff_settings import DiffSettings, read_settings
from assay.spec.spelling import flow
from assay.tasks.transcript import Transcript

ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass
class Imported:
    added: dict[str, Calls] = field(default_factory=dict)
    repeats: int = 0
    left_out: dict[str, str] = field(default_factory=dict)
    """By name, why a question gave no case."""
    unread: int = 0
    """The lines of the transcripts that were broken or unknown."""
    read_only: set[str] | None = None
    """The tools that are so marked, if a transcript has the catalog."""
    allowed: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(_spelt(name, case) for name, case in self.added.items())


def import_cases(project: Path, transcripts: Iterable[Transcript], server: str | None) -> Imported:
    settings = read_settings(project)
    _cases_of(project, settings)  # a slip there is told before any long file is read
    imported = Imported(allowed=settings.allow)
    asked = _collect(transcripts, server, imported)
    make_folder(project)
    with lock(project / DIFF_LOCK, "this project's comparison"):
        cases = _cases_of(project, settings)
        _choose(asked, cases, imported)
        if imported.added:
            _append(project, imported.text, cases | imported.added, settings)
    return imported


def _cases_of(project: Path, settings: DiffSettings) -> dict[str, Calls]:
    if not (project / CALLS).exists():
        return {}
    try:
        return read_calls(project, str(CALLS), settings)
    except AssayError as error:
        raise AssayError(f"{error}\nNothing was imported, and the file is as it was.") from None


def _collect(transcripts: Iterable[Transcript], only: str | None, into: Imported) -> list[Asked]:
    asked: list[Asked] = []
    servers: set[str] = set()
    for transcript in transcripts:
        used = servers_in(transcript)
        servers |= used
        into.unread += transcript.skipped.total()
        if only or len(servers) == 1:
            asked += asked_in(transcript, only)
            if transcript.tools and (only is None or only in used):
                into.read_only = read_only_tools(transcript.tools)
    if not servers:
        raise AssayError("These files hold no call to an MCP server. Name a transcript that does.")
    if only is None and len(servers) > 1:
        raise AssayError(
            f"These files call several servers: {', '.join(sorted(servers))}. "
            "Choose yours with --server NAME."
        )
    if only is not None and only not in servers:
        raise AssayError(f"These files hold no call to '{only}'. {suggest(only, servers)}")
    return asked


def _choose(asked: list[Asked], cases: dict[str, Calls], into: Imported) -> None:
    """Takes the cases that are new. Calls with no question add nothing to the same with one."""
    known = {mark for case in cases.values() for mark in _marks(case)}
    names = {name.casefold() for name in cases}
    for each in sorted(asked, key=lambda each: not (each.case and each.case.question)):
        if each.case is None:
            into.left_out[each.name] = each.why_not
        elif each.case.imported in known:
            into.repeats += 1
        else:
            name, number = each.name, 1
            while name.casefold() in names:
                number += 1
                name = f"{each.name}-{number}"
            names.add(name.casefold())
            known |= _marks(each.case)
            into.added[name] = each.case


def _marks(case: Calls) -> set[str]:
    return {case.imported, identity(case.question, case.plan), identity("", case.plan)}


def _spelt(name: str, case: Calls) -> str:
    lines = [f"{flow(name)}:"]
    if case.skip:
        lines.append(f"  skip: {flow(case.skip)}")
    if case.question:
        lines.append(f"  question: {flow(case.question)}")
    lines.append("  plan:")
    for step in case.plan:
        keys = {"call": step.call, "args": step.args, "as": step.name, "may_fail": step.may_fail}
        lines.append(f"    - {flow({key: value for key, value in keys.items() if value})}")
    if case.said:
        lines.append(f"  said: {flow(case.said)}")
    lines += ["  if_read_only: true", f'  imported: "{case.imported}"']
    return "\n".join(lines) + "\n"


def _append(project: Path, added: str, expected: dict[str, Calls], settings: DiffSettings) -> None:
    """Replaces the file only if it then reads back as the old cases and the new."""
    file = (project / CALLS).resolve()
    before = file.read_bytes() if file.exists() else OPENING.encode()
    encoding = ENCODINGS.get(before[:2], "utf-8")
    text = before.decode(encoding).removeprefix("\ufeff")
    first_key = re.search(r"^( *)(?!---)[^\s#%]", text, re.MULTILINE)
    added = indent(added, first_key[1] if first_key else "")
    added = ("\n" if text.endswith("\n") else "\n\n") + added
    if "\r\n" in text:
        added = added.replace("\n", "\r\n")
    with draft(file) as temporary:
        temporary.write_bytes(before + added.encode(encoding))
        try:
            found = read_calls(temporary.parent, temporary.name, settings)
            problem = "" if _contents(found) == _contents(expected) else "a case would change."
        except AssayError as error:
            problem = str(error).partition(": ")[2]
        if problem:
            raise AssayError(
                f"{CALLS} cannot take more cases at its end, and is as it was: {problem}\n"
                "Each case must start a line, with no braces round them all and no `...` after."
            )
        temporary.replace(file)


def _contents(cases: dict[str, Calls]) -> dict[str, object]:
    """A text in a block that ended the file gains a line's end, which does not change it."""
    return {name: case.model_dump(exclude={"question", "said"}) for name, case in cases.items()}
