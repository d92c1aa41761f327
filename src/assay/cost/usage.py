"""What a real model's provider reported, and its price."""

from datetime import datetime

from assay.cost.measurement import Measurement, Unknown, Value, measured
from assay.measure.models.prices import Pricing
from assay.measure.receipts.format import Receipt, Response, Usage
from assay.spec.metrics import CACHE, USAGE


def usage_metrics(receipt: Receipt, pricing: Pricing) -> list[Measurement]:
    usage = _total_usage(receipt.responses)
    cold_responses = from_cold_start(receipt.responses, pricing.provider)
    cold = _total_usage(cold_responses)
    if usage is None or cold is None:
        unknown = Unknown("no response reported its usage")
        return [Measurement(metric, unknown) for metric in (*USAGE, *CACHE)]
    started = datetime.fromisoformat(receipt.origin.started)
    return measured(
        input_tokens=usage.input,
        cached_input_tokens=usage.cached,
        uncached_input_tokens=usage.input - usage.cached,
        output_tokens=usage.output,
        cost_usd=_dollars(receipt.responses, pricing, started),
        prewarmed_tokens=usage.cached - cold.cached,
        cold_cost_usd=_dollars(cold_responses, pricing, started),
    )


def from_cold_start(responses: list[Response], provider: str) -> list[Response]:
    """Returns the responses as if no earlier trial had warmed the prompt cache.

    A request can read only what an earlier one of the same trial left there. It writes the rest.
    """
    left_by_model: dict[str | None, int] = {}
    cold = []
    for response in responses:
        usage = response.usage
        if usage is None:
            continue
        left = left_by_model.get(response.model, 0)
        cached = min(usage.cached, left)
        written = usage.cache_write + usage.cached - cached
        as_cold = usage.model_copy(update={"cached": cached, "cache_write": written})
        cold.append(response.model_copy(update={"usage": as_cold}))
        # Anthropic keeps only what the client marked. The others keep the whole request.
        kept = cached + written if provider == "anthropic" else usage.input
        left_by_model[response.model] = max(left, kept)
    return cold


def usage_is_partial(receipt: Receipt) -> bool:
    """Tells whether a request may have cost more than was seen."""
    accepted = [response for response in receipt.responses if response.http_status in (None, 200)]
    return not all(response.complete and response.usage for response in accepted)


def usage_mismatch(receipt: Receipt) -> str | None:
    """Says where the client's own total differs from the sum of the responses."""
    ours = _total_usage(receipt.responses)
    theirs = receipt.ending.usage if receipt.ending else None
    if ours is None or theirs is None:
        return None
    for kind in ("input", "cached", "output"):
        seen = getattr(ours, kind)
        said = getattr(theirs, kind)
        if seen != said:
            return f"the responses add up to {seen:,} {kind} tokens, but the client says {said:,}"
    return None


def _total_usage(responses: list[Response]) -> Usage | None:
    usages = [response.usage for response in responses if response.usage]
    if not usages:
        return None
    sums = {kind: sum(getattr(usage, kind) for usage in usages) for kind in Usage.model_fields}
    return Usage(**sums)


def _dollars(responses: list[Response], pricing: Pricing, started: datetime) -> Value:
    costs = []
    for response in responses:
        if response.usage is None:
            continue
        cost = pricing.of(response.usage, response.model, started)
        if cost is None:
            return Unknown(f"no price is known for {response.model}: add one to `prices`")
        if cost:  # so that a trial that was free costs 0, not 0.0
            costs.append(cost)
    return round(sum(costs), 9)
