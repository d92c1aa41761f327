"""Writes the calls that worked as cases, and the other tools as comments."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from assay.base.escape import plain
from assay.base.schema import Json
from assay.engine.diff.drafting.explore import Explorer, Tool
from assay.engine.diff.drafting.meaning import VERBS
from assay.engine.diff.drafting.visits import Choice, Visit
from assay.engine.diff.drafting.wants import Want, nested, wants_of
from assay.measure.receipts.format import SCRATCH
from assay.measure.supervisor.scratch import work_folder
from assay.replies.trace.likeness import pieces
from assay.replies.trace.locate import PROSE, places_of
from assay.spec.editing import flow, inline, spell
from assay.spec.plans.live import template_for
from assay.spec.plans.templates import TemplateError, literal, render

OPENING = """\
# The calls that `assay diff` replays on both builds. Each key is a case, with its steps in order:
#
#   open-issue:
#     - {call: list_issues, args: {state: open}}
#     - {call: get_issue, args: {id: ISS-4821}}
"""
THE_REST = """\
# No call was drafted for these tools. To replay one, remove its # signs and fill in its arguments.
# It then runs at least six times, so give one that writes nothing but test data to work on.
"""
WORK = work_folder(SCRATCH)
MOST_UNKNOWN = 5  # calls with an unknown id, in one case
LONGEST_NOTE = 100


def cases_of(explorer: Explorer, taken: Collection[str], set_up: Collection[str]) -> Json:
    """Returns the entries of a calls file, under names that are not yet `taken`."""
    names = {name.casefold() for name in taken}
    cases = {}
    for wanted, visits, may_fail in _groups(explorer.reached):
        name = _unused(wanted, "-", names)
        plan = [inline(step) for step in _plan(visits, may_fail, set_up)]
        cases[inline(name)] = {"if_read_only": True, "plan": plan}
    return cases


def first_file(cases: Json, tools: Sequence[Json], explorer: Explorer) -> str:
    rest = []
    for name, tool in {str(tool.get("name")): tool for tool in tools}.items():
        tried = explorer.tools.get(name)
        if not (tried and tried.best):
            args = nested({it: _blank(it) for it in wants_of(tool, {}) if it.is_required})
            step = flow(literal({"call": name, "args": args} if args else {"call": name}))
            why = plain(tried.refusal)[:LONGEST_NOTE] if tried else "not marked read-only"
            rest.append(f"# {flow(name)}:{f'  # {why}' if why else ''}\n#   - {step}\n")
    ready = [spell({name: case}) for name, case in cases.items()]
    return "\n".join([OPENING, *ready, *([THE_REST, *rest] if rest else [])])


def _groups(tools: Iterable[Tool]) -> Iterator[tuple[str, list[Visit], bool]]:
    """Errors get cases of their own, where they do not dilute the cost of a task that works."""
    unknown: dict[str, list[Visit]] = {}
    for tool in tools:
        assert tool.best
        yield tool.name, [tool.best], False
        yield from ((f"{tool.name}-{end}", visits, False) for end, visits in tool.others.items())
        if tool.unknown:
            unknown.setdefault(tool.unknown[0].name, []).append(tool.unknown[1])
    for name, visits in unknown.items():
        for start in range(0, len(visits), MOST_UNKNOWN):
            yield f"unknown-{name}", visits[start : start + MOST_UNKNOWN], True


def _plan(visits: list[Visit], may_fail: bool, set_up: Collection[str]) -> list[Json]:
    steps: dict[Visit, Json] = {}
    names = {
        "scratch",
        "params",
        "artifact",
        "item",
        "true",
        "false",
        "none",
        "not",
        "self",
        *set_up,
    }

    def name_of(source: Visit) -> str:
        if source.set_up_as:
            return source.set_up_as
        if "as" not in steps[source]:
            words = [it for it in pieces((source.tool,)) if it.isascii() and it.isalpha()]
            subject = "_".join(word for word in words if word not in VERBS)
            steps[source]["as"] = _unused(subject or "reply", "_", names)
        return str(steps[source]["as"])

    def spelt(choice: Choice) -> Any:
        source, template = choice.found.source, _template(choice)
        return template.replace("_", name_of(source), 1) if source and template else _plain(choice)

    for visit in dict.fromkeys(each for last in visits for each in last.chain):
        if not visit.set_up_as:
            step = steps[visit] = {"call": literal(visit.tool)}
            if visit.guess:
                step["args"] = nested({want: spelt(it) for want, it in visit.guess.items()})
            if may_fail and visit in visits:
                step["may_fail"] = True
    return list(steps.values())


def _template(choice: Choice) -> str | None:
    """Returns one that is seen to give the value, from a reply that is named `_`."""
    source, place = choice.found.source, choice.found.place
    if not (source and place) or SCRATCH in str(choice.value):
        return None
    if place.path == PROSE:  # its position among the words of its look finds one that is new
        among = places_of(choice.value, source.reply.parsed["text"])
        place = next((replace(it, beside={}) for it in among if it.path == PROSE), place)
    template = template_for("_", replace(place, was=choice.value))
    with suppress(TemplateError):
        if render(template, {"_": source.reply}) == choice.value:
            return template
    return None


def _plain(choice: Choice) -> Any:
    def with_scratch(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(with_scratch, value))
        if isinstance(value, str) and WORK in value:
            return "{{ scratch }}".join(map(literal, value.split(WORK)))
        return literal(value)

    return with_scratch(choice.value)


def _unused(wanted: str, joint: str, taken: set[str]) -> str:
    name, number = wanted, 1
    while name.casefold() in taken:
        number += 1
        name = f"{wanted}{joint}{number}"
    taken.add(name.casefold())
    return name


def _blank(want: Want) -> str:
    if choices := want.argument.choices:
        return f"<{' or '.join(map(str, choices[:5]))}>"
    return f"<{want.argument.setting('type') or 'value'}>"
