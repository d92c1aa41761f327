"""What the page shows of a pair's replies: small ones whole, and large ones where they differ."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from assay.base.secrets import masked
from assay.cost.timeline import copies_of
from assay.judge.grades.format import GradedTrial
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation

WHOLE = 4_000  # characters, up to which a reply is not cut
BEFORE = 300  # characters shown of a larger one before it differs, and then after
AFTER = 1_200
# For the whole report, so that its time does not grow with the number of trials.
MAX_PAIRS = 400
MAX_BYTES = 50_000_000


@dataclass(frozen=True)
class Preview:
    text: str
    differs_at: int | None = None  # the place in `text` where the other arm's reply parts from it
    skipped: int = 0  # the characters before `text`, which the other arm's reply has too
    more: int | None = 0  # the characters after it; None if there are some, but they are uncounted
    equal: bool = False  # whether the other arm's reply says just the same
    structured: bool = False  # whether this is the structured copy, as the texts are equal


class Previews:
    """Reads a pair's receipts only if its grades have cut a reply, and no pair read was alike."""

    def __init__(self, root: Path | None) -> None:
        self._root = root
        self._known: dict[object, list[list[Preview]]] = {}
        self._pairs = self._bytes = 0

    def of_pair(self, trials: Sequence[GradedTrial]) -> list[list[Preview]]:
        """Returns a preview for each call of each trial."""
        key = tuple(tuple((call.tool, call.digest) for call in trial.timeline) for trial in trials)
        if key not in self._known:
            self._known[key] = self._make(trials)
        return self._known[key]

    def _make(self, trials: Sequence[GradedTrial]) -> list[list[Preview]]:
        replies = self._replies(trials)
        if replies is None:
            return [
                [Preview(call.reply, more=0 if call.whole else None) for call in trial.timeline]
                for trial in trials
            ]
        by_call = [
            dict(zip(_occurrences(trial), own, strict=True))
            for trial, own in zip(trials, replies, strict=True)
        ]
        others = by_call[::-1] if len(by_call) == 2 else [{}]
        return [
            [preview(copies, other.get(call)) for call, copies in own.items()]
            for own, other in zip(by_call, others, strict=True)
        ]

    def _replies(self, trials: Sequence[GradedTrial]) -> list[list[list[str]]] | None:
        """Returns the copies of each reply of each trial, if they can be had."""
        calls = [call for trial in trials for call in trial.timeline]
        if all(call.whole for call in calls):
            return [[[call.reply] for call in trial.timeline] for trial in trials]
        size = sum(call.bytes or 0 for call in calls)
        if not self._root or self._pairs >= MAX_PAIRS or self._bytes + size > MAX_BYTES:
            return None
        self._pairs += 1
        self._bytes += size
        try:
            return [_read(self._root, trial) for trial in trials]
        except store.Damaged:
            return None  # since it was graded


def preview(copies: Sequence[str], other: Sequence[str] | None) -> Preview:
    """`other` is the reply to the same call in the other arm, if it made that call."""
    if other is None or copies == other:
        text = masked(copies[0])
        shown = text if len(text) <= WHOLE else text[:AFTER]
        return Preview(shown, more=len(text) - len(shown), equal=other is not None)
    structured = copies[0] == other[0] and len(copies) > 1
    text, against = (copies[1], "".join(other[1:])) if structured else (copies[0], other[0])
    text, against = masked(text), masked(against)
    shared = len(os.path.commonprefix([text, against]))  # noqa: RUF071 (these are no paths)
    start, end = (0, WHOLE) if len(text) <= WHOLE else (max(0, shared - BEFORE), shared + AFTER)
    differs_at = shared - start if shared and text != against else None
    more = max(0, len(text) - end)
    return Preview(text[start:end], differs_at, start, more, structured=structured)


def _read(root: Path, trial: GradedTrial) -> list[list[str]]:
    """Reads only the calls that the grades have, which are none if a secret was masked."""
    folder = root / trial.receipt
    calls = Conversation(folder, store.load(folder)).calls[: len(trial.timeline)]
    return [copies_of(exchange.reply) for exchange in calls]


def _occurrences(trial: GradedTrial) -> list[tuple[str, int]]:
    """Names each call by its tool and by how many calls of that tool came before it."""
    tools = [call.tool for call in trial.timeline]
    return [(tool, tools[:index].count(tool)) for index, tool in enumerate(tools)]
