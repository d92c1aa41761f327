"""Chooses each next call from the replies so far. `calling` makes them."""

import re
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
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

MOST_TRIES = 10  # guesses at one tool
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
        turns = [(bar, it) for bar in (SURE, LIKELY, POSSIBLE) for it in (self.targets, others)]
        while not all(tool.is_settled for tool in self.targets):
            for bar, tools in turns:
                made = 0
                for tool in tools:
                    if (guess := self._next_guess(tool, bar)) is not None:
                        made += 1
                        yield from self._try(tool, guess)
                if made:
                    break
            else:
                return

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

    def _next_guess(self, tool: Tool, bar: int) -> Guess | None:
        if tool.is_settled or tool.tries >= MOST_TRIES:
            return None
        fresh = (each for each in self._guesses(tool) if _key(tool, each) not in self._visits)
        return next((it for it in fresh if all(each.fit >= bar for each in it.values())), None)

    def _guesses(self, tool: Tool) -> Iterator[Guess]:
        """A schema may leave optional what the tool cannot do without, and its error name it."""
        needs = self.needs(tool)
        optional = [want for want in tool.wants if want not in needs] if tool.refusal else []
        told = f" {' '.join(words_of(tool.refusal))} "
        named = [want for want in optional if f" {' '.join(want.meaning.name)} " in told]
        ids = [want for want in optional if want.meaning.role and not self.pool.lacking([want])]
        for more in (*([want] for want in named), named):
            yield from self.pool.guesses([*needs, *more])[:2]
        yield from self.pool.guesses(needs)
        for want in ids:
            yield from self.pool.guesses([*needs, want])[:1]

    def _visit(self, tool: Tool, guess: Guess) -> Generator[Call, Reply | str, Visit | None]:
        """No call is made twice."""
        if (key := _key(tool, guess)) not in self._visits:
            self._visits[key] = None
            reply = yield call_of(tool.name, guess)
            if isinstance(reply, Reply):
                self._visits[key] = Visit(tool.name, guess, reply)
            else:
                tool.tries, tool.refusal = MOST_TRIES, reply
        return self._visits[key]

    def _try(self, tool: Tool, guess: Guess) -> Calls:
        tool.tries += 1
        if not (visit := (yield from self._visit(tool, guess))):
            return
        if is_refusal(visit.reply):
            tool.refusal = tool.refusal or said(visit.reply)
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
