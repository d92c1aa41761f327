"""Puts values together into the calls that are most likely to work."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from assay.engine.diff.drafting.meaning import LIKELY, SURE, Meaning, fit, meaning_of, subject_of
from assay.engine.diff.drafting.visits import Choice, Found, Guess
from assay.engine.diff.drafting.wants import Want

MOST_CHOICES = 12  # for one argument
MOST_OF_A_KIND = 6
LONGEST_CHAIN = 5  # calls in a case
TOGETHER = 3  # what a value gains by coming with another of the call


class Pool:
    """All the values that are known so far."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = {name: Found(value, meaning_of(name)) for name, value in given.items()}
        self._finds: list[Found] = list(self.given.values())
        self._choices: dict[Want, list[Choice]] = {}
        self._seen: dict[Want, int] = defaultdict(int)  # how many of the finds it was offered

    def add(self, finds: Iterable[Found]) -> None:
        self._finds += (each for each in finds if _depth(each) < LONGEST_CHAIN)

    def given_for(self, want: Want) -> Choice | None:
        found = self.given.get(want.name)
        value = found and want.typed(found.value)
        return Choice(found, value) if found and value is not None else None

    def choices(self, want: Want) -> list[Choice]:
        """Returns the best values for an argument, the best first."""
        if given := self.given_for(want):
            return [given]
        if want not in self._choices:
            own = [(it, Found(value, want.meaning, is_own=True)) for it, value in want.offers()]
            self._choices[want] = self._best(want, own)
        if want.argument.choices is None and (new := self._finds[self._seen[want] :]):
            self._seen[want] = len(self._finds)
            known = [(choice.fit, choice.found) for choice in self._choices[want]]
            self._choices[want] = self._best(want, [*known, *_fitting(want, new)])
        return self._choices[want]

    def guesses(self, wants: Sequence[Want]) -> list[Guess]:
        """Starts one from each value of each argument, and returns the best first."""
        if not all(map(self.choices, wants)):
            return []
        guesses = [self._around(want, it, wants) for want in wants for it in self.choices(want)]
        return sorted(guesses, key=lambda guess: -sum(it.fit for it in guess.values())) or [{}]

    def _around(self, first: Want, choice: Choice, wants: Sequence[Want]) -> Guess:
        """Fills the other arguments, from the row of a chosen value and the calls that gave it."""
        guess = {first: choice}
        for want in wants:
            if want not in guess:
                options = self.choices(want)
                taken = [each.found for each in guess.values()]
                mates = [mate for each in taken for mate in _mates(want, each)]
                if given := self.given_for(want):
                    mates = [(it, found) for it, found in mates if found is given.found]
                near = [(it + TOGETHER, found) for it, found in mates if it >= options[0].fit - 2]
                options = [*self._best(want, near)[:1], *options]
                # `from` and `to` are of one kind, and are not meant to be the same.
                guess[want] = next((it for it in options if it.found not in taken), options[0])
        return {want: guess[want] for want in wants}

    def _best(self, want: Want, finds: list[tuple[int, Found]]) -> list[Choice]:
        subject = set(subject_of(str(want.tool.get("name"))))

        def rank(item: tuple[int, Found]) -> tuple[int, ...]:
            its_fit, found = item
            used = found.source.guess.values() if found.source else []
            is_within = any(each.found in self.given.values() for each in used)
            shared = len(subject & (found.meaning.about | found.meaning.near))
            # A thing's own id goes before a mention of it, which a branch may well drop.
            return -its_fit, not is_within, not found.meaning.is_bare, _depth(found), -shared

        def distinct() -> Iterator[Choice]:
            seen = set()
            kinds: Counter[object] = Counter()
            for its_fit, found in sorted(finds, key=rank):
                kind = want.meaning.about & found.meaning.about, found.is_own
                is_new = (text := str(found.value)) not in seen and kinds[kind] < MOST_OF_A_KIND
                if is_new and found.may_be_written:
                    seen.add(text)
                    if (value := want.typed(found.value)) is not None:
                        kinds[kind] += 1
                        yield Choice(found, value, its_fit)

        return list(islice(distinct(), MOST_CHOICES))

    def lacking(self, wants: Iterable[Want]) -> list[Want]:
        """Returns the arguments for which no good value is known."""

        def is_good(choice: Choice) -> bool:
            if choice.found.meaning.is_free_text:  # any word fits, and the tool may want SQL
                return choice.found in self.given.values()
            return choice.fit >= (LIKELY if choice.found.is_own else SURE)

        return [want for want in wants if not any(map(is_good, self.choices(want)))]


def _depth(found: Found) -> int:
    return len(found.source.chain) if found.source else 0


def _fitting(want: Want, finds: Iterable[Found]) -> Iterator[tuple[int, Found]]:
    tool = want.tool.get("name")
    fits: dict[Meaning, int] = {}
    for found in finds:
        if (its_fit := fits.get(found.meaning)) is None:
            its_fit = fits[found.meaning] = fit(want.meaning, found.meaning)
        if its_fit and not (found.source and found.source.tool == tool):
            yield its_fit, found


def _mates(want: Want, found: Found) -> Iterator[tuple[int, Found]]:
    """Yields the values that came with this one, and could be the argument's."""
    if not found.source or want.argument.choices is not None:
        return
    for visit in reversed(found.source.chain):
        for other, choice in visit.guess.items():
            is_same = other.name == want.name and not want.meaning.is_bare
            yield from [(10, choice.found)] if is_same else _fitting(want, [choice.found])
    row = (each for each in found.source.finds if found.row[: len(each.row)] == each.row)
    yield from _fitting(want, (each for each in row if each is not found))
