"""`--reshape`: reads a cut as a profile prints it, and says how much of it the cases tried."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from assay.base.errors import AssayError, some_of, suggest
from assay.base.schema import Json, Schema
from assay.engine.diff.cases import Chosen
from assay.engine.diff.replay import Replay
from assay.judge.evidence import TriedCut
from assay.judge.grades.reshaped import idle_reshapes
from assay.replies.reshape.model import Reshape, Reshapes
from assay.spec.calls import Calls
from assay.spec.document import Document

FLAG = "--reshape"
EXAMPLE = """--reshape '{list_issues: {drop: ["issues[].url"]}}'"""

Cut = Mapping[str, Reshape]  # by tool


class Typed(Schema):
    reshape: Reshapes


def read_cut(texts: Sequence[str]) -> Cut:
    """Joins the cuts. Two of one tool add up, unless they set one thing differently."""
    joined: Json = {}
    for text in texts:
        cut = {tool: reshape.declared() for tool, reshape in _read(text).items()}
        joined = _joined(joined, cut)
    return Typed(reshape=joined).reshape


def _read(text: str) -> Cut:
    document = Document(Path(), FLAG, text.encode(errors="replace"))
    value = document.value
    if isinstance(value, dict) and list(value) == ["reshape"]:
        value = value["reshape"]
    if not (value and isinstance(value, dict)):
        raise AssayError(f"{FLAG} takes a cut as `assay profile` prints it, as in {EXAMPLE}.")
    document.value = {"reshape": value}
    return document.parse(Typed).reshape


def _joined(first: Json, second: Json) -> Json:
    both = dict(first)
    for key, value in second.items():
        had = both.setdefault(key, value)
        if isinstance(value, dict):
            both[key] = _joined(had, value)
        elif isinstance(value, list):
            both[key] = list(dict.fromkeys([*had, *value]))
        elif had != value:
            raise AssayError(f"{FLAG} gives '{key}' as both {had} and {value}. Choose one.")
    return both


def check_called(cut: Cut, offered: Collection[str], chosen: Chosen) -> None:
    """Refuses a cut that no replay would meet."""
    called = {step.call for calls in chosen.cases.values() for step in calls.plan}
    for tool in cut:
        if tool not in called and tool not in offered:
            raise AssayError(f"{FLAG}: the server has no tool '{tool}'. {suggest(tool, offered)}")
        if tool not in called:
            skipped = [f"{name} ({why})" for name, why in chosen.skipped.items()]
            raise AssayError(
                f"{FLAG}: no case that can be replayed calls '{tool}'. "
                + (f"Skipped: {some_of(skipped)}. " if skipped else "")
                + "Add one with `assay import` or `assay diff --draft`."
            )


def tried(cut: Cut, cases: Mapping[str, Calls], chosen: Chosen, done: Replay) -> TriedCut:
    trials = {head for case in done.repeats if case.case in done.grades for _, head in case.pairs}
    in_order = sorted(trials, key=lambda trial: trial.conversation.folder)
    calls = [call for trial in in_order for call in trial.conversation.calls]
    answered = {each.call.tool for each in calls if each.sent and not each.sent.error}
    untried = [f"{tool} gave no reply to cut" for tool in cut if tool not in answered]
    untried += idle_reshapes(cut, calls)
    meeting = [name for name, case in cases.items() if any(it.call in cut for it in case.plan)]
    untried += [
        f"the case {name} was skipped: {chosen.skipped[name]}"
        for name in meeting
        if name in chosen.skipped and not cases[name].skip
    ]
    unanswered = [name for name in meeting if name in done.grades and not cases[name].said]
    return TriedCut(list(cut), untried, unanswered)
