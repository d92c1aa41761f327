"""Chooses each next call from the replies so far. `calling` makes them."""

import re
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, product
from statistics import fmean
from typing import Any

from assay.base.schema import Json
from assay.engine.diff.drafting import variants
from assay.engine.diff.drafting.finds import in_reply
from assay.engine.diff.drafting.guesses import Pool
from assay.engine.diff.drafting.meaning import LIKELY, POSSIBLE, SURE, words_of
from assay.engine.diff.drafting.visits import Found, Guess, Visit, call_of, is_refusal
from assay.engine.diff.drafting.wants import Want, wants_of
from assay.judge.changes.steps import said
from assay.replies.reply import Call, Reply, compact

UNRECORDED = "Its request to the backend is not recorded. Run assay diff with --record."
MOST_TRIES = 12  # guesses at one tool
# How many it may have had, by the fit that is asked for. Some are kept for values of another kind.
TRIES = {SURE: 6, LIKELY: 9, POSSIBLE: MOST_TRIES}
DENIAL = re.compile(r"(?i)\b(no|not|none|nothing|unknown|invalid|missing|cannot|error)\b|n't\b")

Calls = Generator[Call, Reply | str, None]
"""Is sent each call's reply, or why there is none to use."""


@dataclass(eq=False)
class Tool:
    """What has come of one tool."""

    name: str
    wants: list[Want]
    tries: int = 0
    refusal: str = ""
    """What the best guess was answered with, if that failed."""
    missed: Counter[object] = field(default_factory=Counter)
    """How often each value, and each kind of value, was in a guess."""
    asked: list[list[Want]] = field(default_factory=list)
    """The optional arguments that each of its errors named."""
    best: Visit | None = None
    is_settled: bool = False
    """Whether no better reply is looked for."""
    is_varied: bool = False
    unknown: tuple[Want, Visit] | None = None
    """The call with an id that does not exist."""
    others: dict[str, list[Visit]] = field(default_factory=dict)
    """Further calls, by what the name of their case ends with."""


class Explorer:
    def __init__(
        self,
        tools: Sequence[Json],
        targets: Collection[str],
        given: Mapping[str, Any],
        known: Iterable[Found] = (),
    ) -> None:
        """Any of `tools` may be called. Those that are no targets only serve to find values."""
        self.tools = {
            str(it.get("name")): Tool(str(it.get("name")), wants_of(it, given)) for it in tools
        }
        self.targets = [tool for name, tool in self.tools.items() if name in targets]
        self.pool = Pool(given)
        self.pool.add(known)
        self._visits: dict[str, Visit | None] = {}

    @property
    def reached(self) -> list[Tool]:
        return [tool for tool in self.targets if tool.best]

    def learn(self, visit: Visit) -> None:
        if not visit.finds:
            visit.finds = in_reply(visit)
            self.pool.add(visit.finds)

    def reach(self) -> Calls:
        """Makes the surest calls first, since their replies may spare the doubtful ones."""
        others = [tool for tool in self.tools.values() if tool not in self.targets]
        turns = [(bar, tools) for bar in TRIES for tools in (self.targets, others)]
        while not all(tool.is_settled for tool in self.targets):
            # A round is chosen before any of it is made, which keeps the chains short.
            rounds = (list(self._next_guesses(tools, bar)) for bar, tools in turns)
            if not (chosen := next(filter(None, rounds), None)):
                return
            for tool, guess in chosen:
                yield from self._try(tool, guess)

    def explore(self) -> Calls:
        """Reaches the targets, and varies their calls. That may show values which reach more."""
        yield from self.reach()
        while waiting := [tool for tool in self.reached if not tool.is_varied]:
            for tool in waiting:
                assert tool.best
                tool.is_varied = True
                yield from self._choose_otherwise(tool, tool.best)
                yield from self._turn_page(tool, tool.best)
            yield from self.reach()

    def needs(self, tool: Tool) -> list[Want]:
        return [want for want in tool.wants if want.is_required or self.pool.given_for(want)]

    def _next_guesses(self, tools: Iterable[Tool], bar: int) -> Iterator[tuple[Tool, Guess]]:
        for tool in tools:
            if tool.is_settled or tool.tries >= TRIES[bar]:
                continue
            # An empty reply to the right kind of value is no reason to try the wrong kind.
            least = max(bar, min(SURE, _fit(tool.best.guess))) if tool.best else bar
            for guess in self._guesses(tool):
                if _fit(guess) >= least and _key(tool, guess) not in self._visits:
                    yield tool, guess
                    break

    def _guesses(self, tool: Tool) -> Iterator[Guess]:
        """A schema may leave optional what the tool cannot do without."""
        needs = self.needs(tool)
        more = [*islice(product(*tool.asked), MOST_TRIES), [*chain(*tool.asked)], []]
        if tool.refusal and not tool.asked:
            optional = (want for want in tool.wants if want.meaning.role and want not in needs)
            more += ([want] for want in optional if not self.pool.lacking([want]))

        def doubt(guess: Guess) -> float:
            misses = sum(tool.missed[each] for each in _parts(guess))
            return misses / max(len(guess), 1) - fmean([it.fit for it in guess.values()] or [10])

        for wants in dict.fromkeys(tuple(dict.fromkeys([*needs, *each])) for each in more):
            yield from sorted(self.pool.guesses(wants), key=doubt)

    def _refuse(self, tool: Tool, visit: Visit) -> None:
        tool.refusal = tool.refusal or said(visit.reply)
        told = f" {' '.join(words_of(said(visit.reply)))} "
        named = [want for want in tool.wants if f" {' '.join(want.meaning.name)} " in told]
        known = {*visit.guess, *(want for group in tool.asked for want in group)}
        if named and known.isdisjoint(named):
            tool.asked.append(named)

    def _visit(self, tool: Tool, guess: Guess) -> Generator[Call, Reply | str, Visit | None]:
        """No call is made twice."""
        if (key := _key(tool, guess)) not in self._visits:
            self._visits[key] = None
            reply = yield call_of(tool.name, guess)
            if isinstance(reply, Reply):
                self._visits[key] = Visit(tool.name, guess, reply)
            elif reply == UNRECORDED:  # another guess may have been recorded
                tool.refusal = tool.refusal or reply
            else:
                tool.tries, tool.refusal = MOST_TRIES, reply
        return self._visits[key]

    def _try(self, tool: Tool, guess: Guess) -> Calls:
        tool.tries += 1
        tool.missed.update(_parts(guess))
        if not (visit := (yield from self._visit(tool, guess))):
            return
        if is_refusal(visit.reply):
            self._refuse(tool, visit)
            return
        absent = variants.unknown(guess)
        control = (yield from self._visit(tool, guess | absent)) if absent else None
        is_same = control is not None and _wording(control) == _wording(visit)
        if is_same and not visit.is_empty and _denies(visit):
            tool.refusal = tool.refusal or said(visit.reply)
            return
        tool.is_settled = not visit.is_empty
        if tool.is_settled or not tool.best:
            tool.best, tool.unknown = visit, None
            for want in absent:
                if control and not (is_same or want.meaning.is_free_text):
                    tool.unknown = want, control
            self.learn(visit)

    def _choose_otherwise(self, tool: Tool, first: Visit) -> Calls:
        for want in variants.small_enums(tool.wants):
            seen = [first.reply.result]
            for value in [] if self.pool.given_for(want) else want.argument.choices or []:
                if not (choice := variants.made_up(want, value)):
                    continue
                visit = yield from self._visit(tool, first.guess | choice)
                if visit and not is_refusal(visit.reply) and visit.reply.result not in seen:
                    seen.append(visit.reply.result)
                    tool.others.setdefault(f"by-{want.name}", []).append(visit)
                    self.learn(visit)

    def _turn_page(self, tool: Tool, whole: Visit) -> Calls:
        free = [want for want in tool.wants if not self.pool.given_for(want)]
        if whole.is_empty or not variants.turns_pages(free):
            return
        short = variants.one_row(free)
        first = yield from self._visit(tool, whole.guess | short)
        if not first or is_refusal(first.reply):
            return
        self.learn(first)
        size = next((choice.value for choice in short.values()), 1)
        for turn in variants.next_pages(free, first, size):
            second = yield from self._visit(tool, first.guess | turn)
            is_page = second and not (is_refusal(second.reply) or second.is_empty)
            if second and is_page and second.reply.result != first.reply.result:
                tool.others["page-2"] = [first, second]
                return


def _fit(guess: Guess) -> int:
    return min((choice.fit for choice in guess.values()), default=10)


def _parts(guess: Guess) -> Iterator[object]:
    for want, choice in guess.items():
        yield want, str(choice.value)
        yield want, want.meaning.about & choice.found.meaning.about, choice.found.is_own


def _key(tool: Tool, guess: Guess) -> str:
    return compact([tool.name, sorted((str(it.steps), str(guess[it].value)) for it in guess)])


def _wording(visit: Visit) -> str:
    """Returns the reply without what it repeats of the call."""
    text = visit.reply.text or visit.reply.structured_json
    for value in sorted((str(it.value) for it in visit.guess.values()), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "", text)
    return text


def _denies(visit: Visit) -> bool:
    """Tells "No such issue" from the reply of a tool that does not heed the argument."""
    return len(text := _wording(visit)) < 500 and bool(DENIAL.search(text))
