"""Finds the values that a task took from the baseline's replies, and the candidate's lack.

A short value is in a reply by chance as often as not. So a small number is traced only from one
id to another, and a plain word only if it is the whole of a field.
"""

import re
from collections.abc import Container, Iterator, Mapping
from typing import Any

from assay.cost.projection.profile import profile_of
from assay.judge.changes.playback import Playback, given, good_replies
from assay.judge.changes.record import Dropped, is_allowed
from assay.judge.changes.seen import Seen, Source
from assay.judge.grades.answer import NoAnswer
from assay.measure.receipts.format import SCRATCH, SETUP, Status
from assay.replies.arguments import arguments_of
from assay.replies.difference import show
from assay.replies.parsed import Parsed
from assay.replies.paths import leaves, spell
from assay.replies.reply import Call, Copy, Reply
from assay.replies.trace.locate import PROSE
from assay.replies.trace.traces import (
    PLAIN_WORDS,
    SMALL_NUMBER,
    THOUSANDS,
    folded,
    ids_in,
    is_id_name,
    occurs,
    text_of,
    words_of,
)
from assay.spec.cohort import Cohort
from assay.spec.plans.templates import render_text
from assay.tasks.task import ToolUse


def needed_values(
    cohort: Cohort, baseline: Playback, candidate: Playback, dropped: Mapping[int, list[Dropped]]
) -> list[Dropped]:
    """`dropped` has what the comparison of the replies found, by step."""
    results = [
        [reply.result for reply in side.conversation.replies] for side in (baseline, candidate)
    ]
    if results[0] == results[1]:
        return []
    return list(_Tracer(cohort, baseline, candidate, dropped).follow())


class _Tracer:
    """Walks through both trials step by step, with what each side's model knows by then."""

    def __init__(
        self,
        cohort: Cohort,
        baseline: Playback,
        candidate: Playback,
        dropped: Mapping[int, list[Dropped]],
    ) -> None:
        self._cohort = cohort
        self._baseline = baseline
        self._candidate = candidate
        self._dropped = dropped
        copies = {profile_of(cli).submits for cli in cohort.priced_clients}
        self._copy: Copy = "text" if copies == {"text"} else "structured"
        self._before = Seen()
        self._after = Seen()
        self._known = Seen()  # from the user, or made up for an earlier call

    def follow(self) -> Iterator[Dropped]:
        cohort, baseline, candidate = self._cohort, self._baseline, self._candidate
        yield from self._read_by_templates()
        if len(baseline.conversation.calls) < 2 and not cohort.case.said:
            return
        self._learn_task()
        plan = cohort.study.arms[cohort.names.baseline].plan
        stuck = candidate.status == Status.PLAN_FAILED
        for step in sorted(baseline.steps | candidate.steps):
            before, after = baseline.steps.get(step, []), candidate.steps.get(step, [])
            if not after and not candidate.completed:
                if stuck:
                    lost = [
                        drop
                        for exchange in before
                        for drop in self._lost_arguments(exchange.call, unmade=True)
                    ]
                    yield from lost or self._not_found(before)
                return
            made = {text for exchange in after for _, text in _arguments(exchange.call)}
            meant = {text for exchange in before for _, text in _arguments(exchange.call)}
            # It fell back on a recorded value, or left out calls for want of their arguments.
            adrift = not all(map(self._came_from_candidate, made - meant))
            cut_short = cohort.case.trusts_baseline and len(after) < len(before)
            # It took another value for one that it lacked, and was refused or led elsewhere.
            refused = len(good_replies(after)) < len(good_replies(before))
            written = folded(str(plan[step].args)) if step < len(plan) else ""
            misled = refused or any(occurs(text, written) for text in meant - made)
            is_paged = step < len(plan) and plan[step].pages is not None
            for exchange in before:
                unmade = (adrift or cut_short or misled) and not is_paged
                yield from self._lost_arguments(exchange.call, unmade, made)
            if is_paged and (cut_short or stuck):
                yield from self._lost_cursor(step, before, after)
            for exchange in after:
                self._known.add_values(exchange.call.args)
            if len(good_replies(after)) < len(after) and len(good_replies(before)) == len(before):
                return  # the call is broken, which says more than all that its reply lacks
            if cohort.case.said or step < max(baseline.steps, default=0):
                self._learn(self._before, step, before)
                self._learn(self._after, step, after)
        if cohort.case.said and candidate.completed:
            yield from self._lost_from_answer(folded(THOUSANDS.sub("", cohort.case.said)))

    def _not_found(self, unmade: list[ToolUse]) -> Iterator[Dropped]:
        """Yields the value for want of which the candidate could not make the baseline's calls."""
        missing = self._candidate.replayed.no_value
        if not missing or not unmade:
            return
        for step, exchanges in self._candidate.steps.items():
            if any(reply.message is missing.reply.message for reply in good_replies(exchanges)):
                source = Source(step, exchanges[0].call.tool, missing.path)
                yield _needed(source, "", f"{unmade[0].call.tool} takes it")

    def _learn(self, seen: Seen, step: int, calls: list[ToolUse]) -> None:
        for exchange in calls:
            if exchange.reply:
                seen.add(self._given(exchange.reply), step, exchange.call.tool)

    def _given(self, reply: Reply) -> Parsed:
        parsed = given(reply, self._copy)
        links = [str(link.get("uri")) for link in reply.links]
        return Parsed(parsed.format, parsed.data, "\n".join([parsed.prose, *links]).strip())

    def _learn_task(self) -> None:
        cohort = self._cohort
        context = cohort.context(SCRATCH)
        guidance = cohort.study.arms[cohort.names.candidate].guidance
        asked = [render_text(text, context) for text in (cohort.study.question, guidance)]
        self._known.add_values([context, asked, self._candidate.conversation.instructions])
        for exchange in self._candidate.conversation.calls_in(SETUP):
            self._known.add_values(exchange.call.args)
            if exchange.reply:
                self._known.add(self._given(exchange.reply))

    def _read_by_templates(self) -> Iterator[Dropped]:
        replayed = self._candidate.replayed
        if self._candidate.status == Status.PLAN_FAILED:
            reader = "the plan"
        elif self._candidate.completed and isinstance(replayed.answer, NoAnswer):
            reader = "the answer"
        else:
            return
        missed = replayed.keys_missed - self._baseline.replayed.keys_missed
        for drops in self._dropped.values():
            for drop in drops:
                if not missed.isdisjoint(drop.path.replace("[]", "").split(".")):
                    yield drop.model_copy(update={"needed": True, "why": f"{reader} reads it"})

    def _lost_arguments(
        self, call: Call, unmade: bool, made: Container[str] = ()
    ) -> Iterator[Dropped]:
        """Checks a call of the baseline. The candidate passed the values in `made` at its step."""
        for name, argument in _arguments(call):
            if argument not in made and not unmade:
                continue
            parts = [] if argument in self._before.whole else ids_in(argument)
            for text in dict.fromkeys([argument, *parts]):
                source = self._lost(text, is_id_name(name))
                if not source or self._is_offered(call.tool, text):
                    continue
                # A value that the candidate did not pass may just be another random id.
                if argument in made or self._is_dropped(source):
                    spelt = _respelt(text, call.args)
                    yield _needed(source, spelt, f"{call.tool} takes {spelt} as {name}")
                    break

    def _lost_cursor(
        self, step: int, before: list[ToolUse], after: list[ToolUse]
    ) -> Iterator[Dropped]:
        """Finds what led the baseline on to pages of which the candidate got nothing."""
        if len(after) >= len(before) or not self._dropped.get(step):
            return
        first, rest, got = Seen(), Seen(), Seen()
        self._learn(first, step, before[: len(after)])
        self._learn(rest, step, before[len(after) :])
        self._learn(got, step, after)
        beyond = rest.whole.keys() - first.whole.keys()
        if not beyond or not beyond.isdisjoint(got.whole):
            return  # its pages are only longer
        call = before[len(after)].call
        made = {argument for exchange in after for argument in _arguments(exchange.call)}
        for name, text in _arguments(call):
            places = [place for place in first.whole.get(text, []) if "[]" not in place.path]
            lost = [place for place in places if place not in got.whole.get(text, [])]
            if lost and (name, text) not in made:
                spelt = _respelt(text, call.args)
                yield _needed(lost[0], spelt, f"{call.tool} takes {spelt} as {name}")

    def _came_from_candidate(self, text: str) -> bool:
        """Tells whether its replies gave an argument, or an id that the argument was built on."""
        return any(map(self._after.holds, [text, *ids_in(text)]))

    def _lost_from_answer(self, said: str) -> Iterator[Dropped]:
        said_words = set(words_of(said))
        tool_words = {word for tool in self._candidate.tools for word in words_of(tool)}
        quoted = [text for text in self._before.whole if occurs(text, said)]
        for text in dict.fromkeys([*quoted, *ids_in(said)]):
            if PLAIN_WORDS.fullmatch(text) and (len(text) < 3 or set(words_of(text)) <= tool_words):
                continue
            source = self._lost(text, as_id=occurs(f"#{text}", said))
            if not source and SMALL_NUMBER.fullmatch(text) and not self._is_known(text):
                # It is a total, or the answer names its field, as in "12 comments".
                source = next(
                    (
                        place
                        for place in self._before.whole.get(text, [])
                        if said_words & set(words_of(_field(place)))
                        or (len(text) > 1 and ("[]" not in place.path or is_id_name(_field(place))))
                    ),
                    None,
                )
            if source:
                spelt = _respelt(text, self._cohort.case.said)
                yield _needed(source, spelt, f"the recorded answer says {spelt}")

    def _lost(self, text: str, as_id: bool) -> Source | None:
        """Returns where the baseline gave a value, if nothing gave it to the candidate."""
        if SMALL_NUMBER.fullmatch(text):
            return self._lost_small_id(text) if as_id and not self._known.holds(text) else None
        if len(text) < 2 or text in self._after.whole:
            return None
        sources = self._before.whole.get(text)
        if not sources:
            sources = list(self._before.within(text))
            if PLAIN_WORDS.fullmatch(text):
                sources = [source for source in sources if source.path == PROSE]
        if not sources or self._is_known(text):
            return None
        return self._likeliest(sources)

    def _lost_small_id(self, text: str) -> Source | None:
        if any(is_id_name(_field(place)) for place in self._after.whole.get(text, [])):
            return None
        ids = [
            place
            for place in self._before.whole.get(text) or self._before.within(text)
            if is_id_name(_field(place)) or place.path == PROSE or place.path.endswith("[]")
        ]
        if not ids:
            return None
        source = self._likeliest(ids)
        # A count that happens to equal a dropped id does not stand in for it. A link to it does.
        holders = set(self._after.within(text))
        if self._is_dropped(source) and source.path != PROSE:
            holders -= set(self._after.whole.get(text, []))
        return None if holders else source

    def _is_known(self, text: str) -> bool:
        # A path within a folder that the task names can be given relative to it.
        relative = [
            text.removeprefix(f"{folder}/")
            for folder in self._known.whole
            if "/" in folder and text.startswith(f"{folder}/")
        ]
        spellings = [text, *relative]
        return any(self._known.holds(each) or self._after.holds(each) for each in spellings)

    def _is_offered(self, tool: str, text: str) -> bool:
        """Tells whether the tool's own schema gives the value."""
        definition = self._candidate.tools.get(tool, {})
        offered = Seen()
        for argument in arguments_of(definition).values():
            offered.add_values([argument.choices, argument.setting("default")])
        if PLAIN_WORDS.fullmatch(text):  # an id in a description is only an example
            offered.add_values(definition)
        return offered.holds(text)

    def _likeliest(self, sources: list[Source]) -> Source:
        return next(filter(self._is_dropped, sources), sources[0])

    def _is_dropped(self, source: Source) -> bool:
        paths = [drop.path for drop in self._dropped.get(source.step, [])]
        if source.path == PROSE:
            return bool(paths)
        return is_allowed(paths, source.tool, source.path)


def _needed(source: Source, sample: str, why: str) -> Dropped:
    return Dropped(
        tool=source.tool, path=source.path, needed=True, why=why, count=1, of=1, sample=sample
    )


def _arguments(call: Call) -> Iterator[tuple[str, str]]:
    for steps, value in leaves(call.args):
        if text := text_of(value):
            yield spell(steps).removesuffix("[]"), text


def _respelt(text: str, origin: Any) -> str:
    """Shows a value in the letter case in which it was used."""
    for _, value in leaves(origin):
        if found := re.search(re.escape(text), str(value), re.IGNORECASE):
            return show(found[0]).strip('"')
    return show(text).strip('"')


def _field(source: Source) -> str:
    return source.path.rpartition(".")[2]
