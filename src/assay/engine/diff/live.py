"""Rewrites recorded arguments, so that each trial takes them from its own earlier replies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from assay.engine.diff.study import ARMS
from assay.judge.grades.format import Grades
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation, Exchange
from assay.replies.canonical import canonical
from assay.replies.paths import leaves, spell
from assay.replies.reply import Reply
from assay.replies.trace.later import Later
from assay.replies.trace.likeness import is_related
from assay.replies.trace.locate import (
    PROSE,
    Place,
    is_opaque,
    kind_of,
    locate,
    mentions,
    places_like,
    places_of,
)
from assay.replies.trace.seen import Seen
from assay.replies.trace.traces import text_of
from assay.spec.calls import Calls
from assay.spec.plans.live import template_for
from assay.spec.plans.steps import Step
from assay.spec.plans.templates import is_template

Trial = list[Exchange]
Origin = tuple[int, Place]  # a step, and a place in its reply
Finder = Callable[[int, str, Any], Origin | None]
"""Given a step's index and an argument's name and value, says where the value came from."""


def bind(
    plan: Sequence[Step],
    replies: Sequence[Reply | None],
    question: str = "",
    public: Callable[[Place], Place | None] = lambda place: place,
) -> list[Step]:
    """Returns the plan with a template for each id or cursor that came from an earlier reply.

    `replies` has the recorded reply of each step, or None where that is not known. `public` returns
    as much of a place as may be written down, or None to leave the value as it is.
    """

    def find(index: int, name: str, value: Any) -> Origin | None:
        origin = _origin(plan, replies, question, index, name, value)
        if origin and (place := public(origin[1])):
            return origin[0], place
        return None

    return _rewrite(plan, find)


def open_values(plan: Sequence[Step], question: str) -> set[str]:
    """Returns the ids and cursors that the plan spells out, and the question does not give."""
    values = {
        canonical(value)
        for step in plan
        for steps, value in leaves(step.args)
        if _may_be_issued(spell(steps), value)
    }
    return {value for value in values if not _gives(question, value)}


def rebind(root: Path, cases: Mapping[str, Calls], ran: Mapping[str, Grades]) -> dict[str, Calls]:
    """Returns the cases whose recorded arguments did not hold when they ran, rewritten."""
    rewritten = {}
    for name, calls in cases.items():
        if len(calls.plan) > 1:
            base, head = _trials(root / ran[name].folder, calls.plan)
            plan = _rewrite(calls.plan, _Rebinder(calls, base, head).origin) if base else calls.plan
            if plan != calls.plan:
                rewritten[name] = calls.model_copy(update={"plan": plan})
    return rewritten


def _rewrite(plan: Sequence[Step], find: Finder) -> list[Step]:
    steps = list(plan)
    templates: dict[tuple[str, Any], str] = {}

    def rewritten(index: int, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rewritten(index, key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [rewritten(index, name, item) for item in value]
        if not _may_be_issued(name, value):
            return value
        key = "" if is_opaque(value) else name, value  # 3 may be an id here and a page there
        if key not in templates and (origin := find(index, name, value)):
            templates[key] = template_for(_name_step(steps, origin[0]), origin[1])
        return templates.get(key, value)

    for index, step in enumerate(plan):
        both = {key: rewritten(index, "", getattr(step, key)) for key in ("args", "base_args")}
        steps[index] = step.model_copy(update=both)
    return steps


def _may_be_issued(name: str, value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | str) or not canonical(value):
        return False
    if isinstance(value, str):
        return not is_template(value) and (is_opaque(value) or kind_of(name) is not None)
    return kind_of(name) is not None


def _name_step(steps: list[Step], index: int) -> str:
    """Gives the step a name that no other has, unless it has one."""
    names = [step.name for step in steps]
    name = names[index]
    if name is None:
        name = f"reply_{index + 1}"
        while name in names:
            name += "_"
        steps[index] = steps[index].model_copy(update={"name": name})
    return name


def _origin(
    plan: Sequence[Step],
    replies: Sequence[Reply | None],
    question: str,
    index: int,
    name: str,
    value: Any,
) -> Origin | None:
    """Returns the first reply that gave a value, unless the caller knew it before."""
    if _gives(question, value):
        return None
    later = Later()
    later.add_arguments({name: value})
    for earlier, (step, reply) in enumerate(zip(plan[:index], replies, strict=False)):
        if is_opaque(value) and canonical(value) in _values(step.args):
            return None
        if reply is None or reply.error:
            continue
        places = [place for copy in reply.parsed.values() for place in places_of(value, copy)]
        places = [place for place in places if later.came_back(text_of(value), place.path)]
        fitting = [place for place in places if _fits(name, place)]
        if fitting or (places and is_opaque(value)):
            return earlier, (fitting or places)[0]
    return None


def _gives(question: str, value: Any) -> bool:
    return Seen(question).gives(text_of(value))


def _fits(name: str, place: Place) -> bool:
    """Tells whether an argument and a field are named for the same kind of thing."""
    if kind_of(name) and kind_of(place.path):
        return kind_of(name) == kind_of(place.path)
    return is_related((name,), tuple(place.path.split(".")))


def _values(data: Any) -> set[str]:
    return {canonical(value) for _, value in leaves(data)}


class _Rebinder:
    """Finds the arguments that must be live, from trials that passed them as written."""

    def __init__(self, calls: Calls, base: list[Trial], head: list[Trial]) -> None:
        self._calls = calls
        self._base = base
        self._head = head
        self._replies = [exchange.reply for exchange in base[0]]
        refused = (
            index
            for index, reply in enumerate(self._replies)
            if reply and reply.error and not calls.plan[index].may_fail
        )
        self._first_refused = next(refused, None)
        self._taken: set[str] = set()

    def origin(self, index: int, name: str, value: Any) -> Origin | None:
        origin = _origin(self._calls.plan, self._replies, self._calls.question, index, name, value)
        if origin:
            return origin if self._is_reissued(*origin) else None
        # Later steps may fail only because this one did, so they wait for the next run.
        if index == self._first_refused and not _gives(self._calls.question, value):
            return self._successor(index, name, value)
        return None

    def _is_reissued(self, step: int, place: Place) -> bool:
        """Tells whether some trial gave a new value there, and not just that of another row."""
        first = _source(self._replies[step])
        for reply in _replies_at(step, [*self._base[1:], *self._head]):
            now = canonical(locate(place, list(reply.parsed.values())))
            if now and now != canonical(place.was) and not mentions(first, now):
                return True
        return False

    def _successor(self, index: int, name: str, stale: Any) -> Origin | None:
        """Returns the first value of the same look that is new in each run, and not yet used."""
        used = self._taken | _values([exchange.call.args for exchange in self._base[0][:index]])
        for step, place in self._new_each_run(index, stale):
            if canonical(place.was) not in used and (place.path == PROSE or _fits(name, place)):
                self._taken.add(canonical(place.was))
                return step, replace(place, was=stale)
        return None

    def _new_each_run(self, index: int, like: Any) -> Iterator[Origin]:
        for step, reply in enumerate(self._replies[:index]):
            if reply is None or reply.error:
                continue
            repeats = [_source(other) for other in _replies_at(step, self._base[1:])]
            for copy in reply.parsed.values():
                for place in places_like(like, copy):
                    if any(not mentions(repeat, canonical(place.was)) for repeat in repeats):
                        yield step, place


def _source(reply: Reply | None) -> str:
    return "\n".join(copy.source for copy in reply.parsed.values()) if reply else ""


def _replies_at(step: int, trials: list[Trial]) -> list[Reply]:
    replies = (trial[step].reply for trial in trials if step < len(trial))
    return [reply for reply in replies if reply and not reply.error]


def _trials(folder: Path, plan: Sequence[Step]) -> list[list[Trial]]:
    """Returns each side's trials, as far as the plan makes exactly one call in each step."""
    plain = list(takewhile(lambda step: (step.when, step.each, step.pages) == (None,) * 3, plan))
    sides: dict[str, list[Trial]] = {arm: [] for arm in ARMS}
    for pair in store.pair_numbers(folder):
        for trial in store.trial_folders(store.pair_folder(folder, pair)):
            with suppress(store.Damaged):  # the findings report it
                receipt = store.load(trial)
                sides[receipt.arm].append(Conversation(trial, receipt).calls[: len(plain)])
    return list(sides.values())
