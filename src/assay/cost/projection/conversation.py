"""Lays a task out as a client's requests: one for each step, which resends all before it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from pydantic_core import from_json, to_json

from assay.base.schema import Json
from assay.cost import tokens
from assay.cost.clients import WORDINGS
from assay.cost.clients.wording import Wording
from assay.cost.projection.profile import Clip, profile_of
from assay.cost.projection.results import ResultSize, size_of
from assay.cost.requests import ModelRequest
from assay.replies.reply import compact
from assay.spec.metrics import Cli
from assay.tasks.task import ModelResponse, Task, ToolUse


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
class OfferSize:
    """The tokens of the parts of an `Offer`."""

    listed: int
    query: int | None
    found: int


class History:
    """The conversation so far, and the requests that it has taken."""

    def __init__(self, wording: Wording, start: int, cached: int = 0) -> None:
        """`start` is the tokens that head every request."""
        self._wording = wording
        self._profile = wording.profile
        self._unmasked: list[ResultSize] = []
        self._pieces: list[list[str]] = []  # theirs
        self._tokens = start
        self._cached = cached
        self._new_images = 0
        self.requests: list[ModelRequest] = []

    def tell(self, text: str) -> None:
        self._tokens += tokens.count(text)

    def offer(self, offer: OfferSize, searches: bool) -> None:
        """Adds a catalog. A model that `searches` first looks up the tools that are held back."""
        self._tokens += offer.listed
        if searches and offer.query is not None:
            self._request(offer.query, calls=1)
            self._tokens += self._profile.search_tokens + offer.found

    def change_offer(self, before: OfferSize, after: OfferSize) -> None:
        if after.query is not None:
            # What a model has been told of deferred tools stays in the conversation.
            self._tokens += max(0, after.listed - before.listed)
            self._tokens += max(0, after.found - before.found)
        elif after != before:
            # Declared tools head the request, so nothing after them is in the cache any more.
            self._tokens += after.listed - before.listed
            self._cached = 0

    def respond(self, response: ModelResponse) -> list[ResultSize]:
        """Adds the request that led to a response, and returns the results of its calls."""
        output = tokens.count(response.said) + tokens.count(response.thought)
        for use in response.uses:
            name = self._wording.called(use.call.tool) if use.server else use.call.tool
            output += tokens.count(f"{name} {compact(use.call.args)}")
        self._request(output, calls=len(response.uses))
        return [self._add_result(use) for use in response.uses]

    def _request(self, output_tokens: int, calls: int) -> None:
        every = self._profile.reminder_every
        if every and self.requests and len(self.requests) % every == 0:
            self._tokens += self._profile.reminder_tokens
        self.requests.append(
            ModelRequest(self._tokens, self._cached, self._new_images, output_tokens, calls)
        )
        self._cached = self._tokens
        self._tokens += output_tokens
        self._new_images = 0

    def _add_result(self, use: ToolUse) -> ResultSize:
        result = size_of(use, self._wording)
        if use.shown is not None:
            result = ResultSize(tokens.count(use.shown), result.image_tokens, [use.shown])
        self._tokens += result.text_tokens + result.image_tokens
        self._new_images = result.image_tokens
        self._unmasked.append(result)
        self._pieces.append(result.pieces)
        for left in self._wording.masked(self._pieces):
            oldest = self._unmasked.pop(0)
            self._pieces.pop(0)
            if left < oldest.text_tokens:
                oldest.clipped = True
                oldest.masked_after = len(self.requests)
                self._tokens -= oldest.text_tokens - left
                self._cached = min(self._cached, self.requests[0].input_tokens)
        return result


def project(task: Task, cli: Cli) -> Projection:
    return project_with(task, wording_of(cli))


def would_clip(use: ToolUse, cli: Cli) -> bool:
    """Tells whether a client would clip the reply. It counts no tokens."""
    return clip_of(use, cli) is not None


def clip_of(use: ToolUse, cli: Cli) -> Clip | None:
    wording = wording_of(cli)
    pieces = wording.result(use, use.reply).pieces if use.reply else []
    return wording.clip(use, sum(map(wording.length, pieces)))


def project_with(task: Task, wording: Wording) -> Projection:
    """Projects with a given profile, such as one that is still being measured."""
    wanted = tools_called(task.responses)
    tools = task.tools
    offer = offer_size(wording, tools, task.instructions, wanted)
    history = History(wording, wording.profile.prompt_tokens)
    history.tell(task.question)
    history.offer(offer, searches=bool(wanted))
    results = []
    for response in task.responses:
        results += history.respond(response)
        if response.uses and response.uses[-1].tools != tools:
            tools = response.uses[-1].tools
            before, offer = offer, offer_size(wording, tools, task.instructions, wanted)
            history.change_offer(before, offer)
    return Projection(
        requests=history.requests,
        clipped=any(result.clipped for result in results),
        undelivered=any(result.undelivered for result in results),
        uncounted_media=any(result.uncounted_media for result in results),
    )


def tools_called(responses: Iterable[ModelResponse]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(use.call.tool for response in responses for use in response.uses))


def offer_size(
    wording: Wording, tools: list[Json], instructions: str, wanted: tuple[str, ...]
) -> OfferSize:
    """Returns the tokens of a catalog, for a model that will call the `wanted` tools."""
    return _offer_size(wording, to_json(tools), instructions, wanted)


@cache
def wording_of(cli: Cli) -> Wording:
    return WORDINGS[cli](profile_of(cli))


@lru_cache(maxsize=256)
def _offer_size(
    wording: Wording, catalog: bytes, instructions: str, wanted: tuple[str, ...]
) -> OfferSize:
    offer = wording.offer(from_json(catalog), instructions, wanted)
    listed = sum(map(tokens.count, offer.listed))
    if instructions:
        listed += wording.profile.instructions_frame_tokens
    query = None if offer.query is None else tokens.count(offer.query)
    return OfferSize(listed, query, found=sum(map(tokens.count, offer.found)))
