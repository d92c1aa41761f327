"""Lays a transcript out as requests, to tell what each reply cost and what the whole did."""

from dataclasses import dataclass

from assay.base.schema import Json
from assay.cost import tokens
from assay.cost.billing import Charge, Tariff, charges, dollars, tariff_of
from assay.cost.clients.wording import Wording
from assay.cost.projection.conversation import History, opened, wording_of
from assay.cost.projection.results import ResultSize, size_of
from assay.cost.projection.task import Task, Turn
from assay.cost.requests import ModelRequest
from assay.replies.reply import compact
from assay.spec.config import CLIENTS
from assay.spec.metrics import Cli
from assay.tasks.transcript import Response, ToolUse, Transcript, Usage

ASSUMED_CLIENT: Cli = "claude"


@dataclass
class PaidReply:
    use: ToolUse
    turn: Turn
    client: Cli
    delivered_tokens: int
    """What the model got of it, after any clip."""
    usd_per_token: float
    """What each of those cost, over all the requests that carried it."""

    @property
    def usd(self) -> float:
        return self.delivered_tokens * self.usd_per_token


@dataclass
class Spending:
    replies: list[PaidReply]
    charged: list[Charge]
    """The projection of each request."""
    tariff: Tariff
    client: Cli
    model: str
    priced_as: str
    """The model, or the client's usual one if it has no known price."""

    @property
    def usd(self) -> float:
        return dollars(self.charged, self.tariff)


def spending_of(transcript: Transcript) -> Spending:
    """Takes only the first request's usage from the file, and works out the rest from the text."""
    cli = transcript.client or ASSUMED_CLIENT
    responses = transcript.responses
    usual = CLIENTS[cli]
    model = next((each.model for each in responses if each.model), usual.model)
    own_tariff = tariff_of(usual.model_copy(update={"model": model}), {})
    tariff = own_tariff or tariff_of(usual, {})
    assert tariff
    first = usage_of(responses[0]) if responses else None
    wording = wording_of(cli)
    start = wording.profile.prompt_tokens
    if first:
        start = round(first.input_tokens / tariff.token_factor) - tokens.count(responses[0].told)

    requests: list[ModelRequest] = []
    replies: list[PaidReply] = []
    for stretch in _stretches(responses):
        history = History(wording, start)
        if requests:
            history.cached = start
        elif transcript.tools and not first:
            history = _offered(transcript.tools, stretch, wording)
        results = _follow(stretch, history, wording, transcript.tools or [])
        for use, turn, size, made_after in results:
            carried = (size.masked_after or len(history.requests)) - made_after
            delivered = size.text_tokens + size.image_tokens
            replies.append(PaidReply(use, turn, cli, delivered, _token_price(tariff, carried)))
        requests += history.requests
    charged = charges(requests, tariff, charge_of(first) if first else None)
    return Spending(replies, charged, tariff, cli, model, model if own_tariff else usual.model)


def usage_of(response: Response) -> Usage | None:
    """No request is empty, so a provider that counts nothing has not counted."""
    return response.usage if response.usage and response.usage.input_tokens else None


def charge_of(usage: Usage) -> Charge:
    written = usage.input_tokens - usage.cache_read_tokens
    return Charge(usage.cache_read_tokens, written, usage.output_tokens)


def _stretches(responses: list[Response]) -> list[list[Response]]:
    """Splits the responses where the client replaced the history."""
    stretches: list[list[Response]] = []
    for response in responses:
        if response.starts_anew or not stretches:
            stretches.append([])
        stretches[-1].append(response)
    return stretches


def _offered(catalog: list[Json], responses: list[Response], wording: Wording) -> History:
    """Opens a history from the server's side, which shows neither the prompt nor any search."""
    wanted = dict.fromkeys(use.call.tool for response in responses for use in response.uses)
    return opened(Task(prompt="", instructions="", tools=catalog, turns=[]), wording, tuple(wanted))


def _follow(
    responses: list[Response], history: History, wording: Wording, catalog: list[Json]
) -> list[tuple[ToolUse, Turn, ResultSize, int]]:
    """Adds responses to a history. Each result comes with the number of requests before it."""
    results = []
    for response in responses:
        history.tokens += tokens.count(response.told)
        output = tokens.count(response.said)
        for use in response.uses:
            name = wording.called(use.call.tool) if use.server else use.call.tool
            output += tokens.count(f"{name} {compact(use.call.args)}")
        history.request(output, calls=len(response.uses))
        for use in response.uses:
            turn = Turn(use.call, use.reply, frozenset(), catalog)
            size = size_of(turn, wording)
            if use.shown is not None:
                size = ResultSize(tokens.count(use.shown), size.image_tokens, [use.shown])
            history.add(size)
            results.append((use, turn, size, len(history.requests)))
    return results


def _token_price(tariff: Tariff, requests: int) -> float:
    """Returns the dollars for a token that is written to the cache once, and then read."""
    if not requests:
        return 0.0
    million = 1e6 * tariff.token_factor
    return dollars([Charge(read=million * (requests - 1), written=million, output=0)], tariff) / 1e6
