"""Adds the new cases to the end of the calls file, so that no byte of the user's changes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from assay.base.errors import AssayError, suggest
from assay.base.files import lock
from assay.base.paths import DIFF_LOCK
from assay.base.schema import Json
from assay.base.secrets import masked
from assay.engine.diff.drafting.writing import OPENING
from assay.engine.diff.study import make_folder
from assay.engine.importing.cases import Asked, asked_in, identity, servers_in
from assay.engine.importing.names import by_words, own_folders
from assay.spec.calls import CALLS, Calls, read_calls, read_only_tools
from assay.spec.diff_settings import DiffSettings, read_settings
from assay.spec.editing import editing, inline, spell
from assay.tasks.transcript import Transcript

MAX_ANSWERS = 10_000  # characters, of all the answers of one case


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
        return "\n".join(spell({name: entry}) for name, entry in _entries(self.added).items())


def import_cases(project: Path, transcripts: Iterable[Transcript], server: str | None) -> Imported:
    settings = read_settings(project)
    _cases_of(project, settings)  # a slip there is told before any long file is read
    imported = Imported(allowed=settings.allow)
    asked = _named_by_folder(_collect(transcripts, server, imported), project)
    make_folder(project)
    with lock(project / DIFF_LOCK, "this project's comparison"):
        cases = _cases_of(project, settings)
        _choose(asked, cases, imported)
        if imported.added:
            with editing(project / CALLS, OPENING) as document:
                document.update(_entries(imported.added))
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


def _named_by_folder(asked: list[Asked], project: Path) -> list[Asked]:
    folders = own_folders({each.unnamed_in for each in asked if each.unnamed_in}, project)
    names: dict[Path | None, str] = {file: by_words(masked(it)) for file, it in folders.items()}
    return [replace(each, name=names.get(each.unnamed_in) or each.name) for each in asked]


def _choose(asked: list[Asked], cases: dict[str, Calls], into: Imported) -> None:
    """Takes the cases that are new. Calls with no question add nothing to the same with one."""
    known = {mark for case in cases.values() for mark in _marks(case)}
    names = {name.casefold() for name in cases}
    added: dict[str, str] = {}  # the names of the new cases, by their marks
    for each in sorted(asked, key=lambda each: not (each.case and each.case.question)):
        if each.case is None:
            into.left_out[each.name] = each.why_not
        elif each.case.imported in known or each.prompted in known:
            into.repeats += 1
            if name := added.get(each.case.imported):
                into.added[name] = _also_saying(into.added[name], each.case.said)
        else:
            name, number = each.name, 1
            while name.casefold() in names:
                number += 1
                name = f"{each.name}-{number}"
            names.add(name.casefold())
            known |= _marks(each.case)
            added |= dict.fromkeys(_marks(each.case) - added.keys(), name)
            into.added[name] = each.case


def _also_saying(case: Calls, answer: str | None) -> Calls:
    """Another run's answer may quote values that the first left out, and they are needed too."""
    said = case.said or ""
    if not answer or answer in said or len(said) + len(answer) > MAX_ANSWERS:
        return case
    return case.model_copy(update={"said": f"{said}\n\n{answer}".strip()})


def _marks(case: Calls) -> set[str]:
    return {case.imported, identity(case.question, case.plan), identity("", case.plan)}


def _entries(cases: dict[str, Calls]) -> dict[str, Json]:
    return {inline(name): _entry(case) for name, case in cases.items()}


def _entry(case: Calls) -> Json:
    steps = [
        {"call": step.call, "args": step.args, "as": step.name, "may_fail": step.may_fail}
        for step in case.plan
    ]
    return _given(
        {
            "skip": inline(case.skip),
            "question": inline(case.question),
            "plan": [inline(_given(step)) for step in steps],
            "said": inline(case.said),
            "if_read_only": True,
            "imported": inline(case.imported),
        }
    )


def _given(keys: Json) -> Json:
    return {key: value for key, value in keys.items() if value}
