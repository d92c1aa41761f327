"""What the marked calls of a transcript cost, with the requests that were made only for them."""

from collections.abc import Iterator
from dataclasses import dataclass

from assay.cost import tokens
from assay.cost.billing import Charge
from assay.cost.profile.spending import Spending, usage_of
from assay.cost.profile.waste.kinds import Mark, Marks
from assay.replies.reply import compact
from assay.tasks.task import ModelResponse, ToolUse


@dataclass
class PricedCall:
    use: ToolUse
    mark: Mark
    usd: float
    saves_usd: float
    """The part that the change would not leave."""


def priced(
    responses: list[ModelResponse], marks: Marks, spending: Spending
) -> Iterator[PricedCall]:
    """A call costs its writing, and its text and reply in every request that carries them.

    If a response has only marked calls, they also share the next request's rereading of all else.
    """
    tariff = spending.tariff
    charged = _charges(responses, spending)
    paid = {id(each.use): each for each in spending.replies}
    held = 0.0  # the tokens of marked calls in the history, which are already paid for
    for at, response in enumerate(responses):
        if response.starts_anew:
            held = 0.0
        uses = [use for use in response.uses if id(use) in marks]
        if not uses:
            continue
        texts = {
            id(use): tokens.count(f"{use.call.tool} {compact(use.call.args)}") * tariff.token_factor
            + tariff.call_tokens
            for use in response.uses
        }
        replies = {
            id(use): paid[id(use)].delivered_tokens * tariff.token_factor + tariff.call_tokens
            for use in response.uses
        }
        scale, reread = 1.0, 0.0
        if at + 1 < len(responses) and not responses[at + 1].starts_anew:
            now, then = charged[at : at + 2]
            size = now.read + now.written
            words = tokens.count(response.said + responses[at + 1].told) * tariff.token_factor
            expected = words + sum(texts.values()) + sum(replies.values())
            scale = max(0.0, then.read + then.written - size) / (expected or 1)
            if len(uses) == sum(map(_is_own, response.uses)):
                reread = max(0.0, size - held) * tariff.cache_read / 1e6 / len(uses)
        is_request_needed = any(marks[id(use)].needs_call for use in uses)
        for use in uses:
            mark = marks[id(use)]
            carrying = scale * paid[id(use)].usd_per_token / tariff.token_factor
            call = texts[id(use)] * (carrying + tariff.output / 1e6)
            reply = replies[id(use)] * carrying
            held += scale * (texts[id(use)] + replies[id(use)])
            left = call * mark.needs_call + reply * mark.needs_reply + reread * is_request_needed
            yield PricedCall(use, mark, call + reply + reread, call + reply + reread - left)


def _is_own(use: ToolUse) -> bool:
    """Whether a call is more than the script through which Codex makes others."""
    return not (use.server is None and use.call.tool == "exec" and use.shown == "")


def _charges(responses: list[ModelResponse], spending: Spending) -> list[Charge]:
    usages = [usage for each in responses if (usage := usage_of(each))]
    if len(usages) == len(responses):
        return [Charge(each.cached, each.input - each.cached, each.output) for each in usages]
    return spending.charged[-len(responses) :]  # a projected search for tools may come first
