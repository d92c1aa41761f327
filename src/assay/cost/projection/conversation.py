"""Lays a task out as a client's requests: one for each step, which resends all before it."""

from dataclasses import dataclass
from functools import cache, lru_cache

from pydantic_core import from_json

from assay.cost import tokens
from assay.cost.clients import WORDINGS
from assay.cost.clients.wording import Wording
from assay.cost.projection.profile import Clip, profile_of
from assay.cost.projection.results import ResultSize, size_of
from assay.cost.projection.task import Task, Turn
from assay.cost.requests import ModelRequest
from assay.spec.metrics import Cli


@dataclass(frozen=True)
class Projection:
    requests: list[ModelRequest]
    clipped: bool
    """Whether the client would clip or replace a result."""
    undelivered: bool
    """Whether the plan read data that the client would not give its model."""
    uncounted_media: bool
    """Whether the client would pass on media whose tokens are unknown."""


@dataclass(frozen=True)
class _OfferSize:
    listed: int
    query: int | None
    found: int


class History:
    """The conversation so far, and the requests that it has taken."""

    def __init__(self, wording: Wording, start: int) -> None:
        self._wording = wording
        self._profile = wording.profile
        self._unmasked: list[ResultSize] = []
        self._pieces: list[list[str]] = []  # theirs
        self.requests: list[ModelRequest] = []
        self.tokens = start
        self.cached = 0
        self.new_images = 0

    def request(self, output_tokens: int, calls: int) -> None:
        every = self._profile.reminder_every
        if every and self.requests and len(self.requests) % every == 0:
            self.tokens += self._profile.reminder_tokens
        self.requests.append(
            ModelRequest(self.tokens, self.cached, self.new_images, output_tokens, calls)
        )
        self.cached = self.tokens
        self.tokens += output_tokens
        self.new_images = 0

    def add(self, result: ResultSize) -> None:
        self.tokens += result.text_tokens + result.image_tokens
        self.new_images = result.image_tokens
        self._unmasked.append(result)
        self._pieces.append(result.pieces)
        for left in self._wording.masked(self._pieces):
            oldest = self._unmasked.pop(0)
            self._pieces.pop(0)
            if left < oldest.text_tokens:
                oldest.clipped = True
                oldest.masked_after = len(self.requests)
                self.tokens -= oldest.text_tokens - left
                self.cached = min(self.cached, self.requests[0].input_tokens)


def project(task: Task, cli: Cli) -> Projection:
    return project_with(task, wording_of(cli))


def would_clip(turn: Turn, cli: Cli) -> bool:
    """Tells whether a client would clip the turn's reply. It counts no tokens."""
    return clip_of(turn, cli) is not None


def clip_of(turn: Turn, cli: Cli) -> Clip | None:
    wording = wording_of(cli)
    pieces = wording.result(turn, turn.reply).pieces if turn.reply else []
    return wording.clip(turn, sum(map(wording.length, pieces)))


def project_with(task: Task, wording: Wording) -> Projection:
    """Projects with a given profile, such as one that is still being measured."""
    wanted = tuple(dict.fromkeys(turn.call.tool for turn in task.turns))
    offers = [_offer_size(wording, catalog, task.instructions, wanted) for catalog in task.catalogs]
    offer = offers[0]
    history = opened(task, wording, wanted)
    results = []
    for turn, later in zip(task.turns, offers[1:], strict=True):
        history.request(tokens.count(f"{wording.called(turn.call.tool)} {turn.arguments}"), calls=1)
        result = size_of(turn, wording)
        results.append(result)
        history.add(result)
        if later != offer:
            _change_offer(history, offer, later)
            offer = later
    history.request(output_tokens=0, calls=0)
    return Projection(
        requests=history.requests,
        clipped=any(result.clipped for result in results),
        undelivered=any(result.undelivered for result in results),
        uncounted_media=any(result.uncounted_media for result in results),
    )


def opened(task: Task, wording: Wording, wanted: tuple[str, ...]) -> History:
    """Returns a task's history up to the first call, with any search for the `wanted` tools."""
    profile = wording.profile
    offer = _offer_size(wording, task.catalogs[0], task.instructions, wanted)
    history = History(wording, profile.prompt_tokens + tokens.count(task.prompt) + offer.listed)
    if wanted and offer.query is not None:
        history.request(offer.query, calls=1)
        history.tokens += profile.search_tokens + offer.found
    return history


def _change_offer(history: History, before: _OfferSize, after: _OfferSize) -> None:
    if after.query is None:
        # Declared tools head the request, so nothing after them is in the cache any more.
        history.tokens += after.listed - before.listed
        history.cached = 0
    else:
        # What a model has been told of deferred tools stays in the conversation.
        history.tokens += max(0, after.listed - before.listed) + max(0, after.found - before.found)


@cache
def wording_of(cli: Cli) -> Wording:
    return WORDINGS[cli](profile_of(cli))


@lru_cache(maxsize=256)
def _offer_size(
    wording: Wording, catalog: bytes, instructions: str, wanted: tuple[str, ...]
) -> _OfferSize:
    offer = wording.offer(from_json(catalog), instructions, wanted)
    listed = sum(map(tokens.count, offer.listed))
    if instructions:
        listed += wording.profile.instructions_frame_tokens
    query = None if offer.query is None else tokens.count(offer.query)
    return _OfferSize(listed, query, found=sum(map(tokens.count, offer.found)))
