"""Reads what Claude Code tells of a request's usage, and of the whole bill."""

from assay.base.schema import Json
from assay.measure.receipts.format import Usage
from assay.tasks.task import Extras, Pass
from assay.tasks.transcript import StatedBill

# The fields that are priced, or that only divide one that is.
COUNTED = """
    input_tokens cache_read_input_tokens cache_creation_input_tokens cache_creation output_tokens
    output_tokens_details iterations server_tool_use web_search_requests web_fetch_requests
""".split()  # noqa: SIM905
AT_LIST_PRICE = ("standard", "global", "not_available")


def usage_in(counts: Json) -> Usage:
    cache_read = int(counts.get("cache_read_input_tokens") or 0)
    cache_write = int(counts.get("cache_creation_input_tokens") or 0)
    return Usage(
        input=int(counts.get("input_tokens") or 0) + cache_read + cache_write,
        cached=cache_read,
        cache_write=cache_write,
        output=int(counts.get("output_tokens") or 0),
    )


def extras_in(counts: Json) -> Extras:
    server_tools = counts.get("server_tool_use") or {}
    # The counts at the top add up the model's own passes, and leave out all others.
    passes = counts.get("iterations") or []
    own = [each for each in passes if each.get("type", "message") == "message"]
    return Extras(
        hour_writes=_hour_writes(counts),
        web_searches=int(server_tools.get("web_search_requests") or 0),
        first_pass=usage_in(own[0]) if len(own) > 1 else None,
        other_passes=tuple(
            Pass(str(each.get("model") or ""), usage_in(each), _hour_writes(each))
            for each in passes
            if own and each not in own
        ),
        unpriced=tuple(
            f"{name}: {value}" if isinstance(value, str) else name
            for name, value in (counts | server_tools).items()
            if name not in COUNTED and _is_set(value)
        ),
    )


def stated_in(dollars: float, by_model: Json | None) -> StatedBill:
    def usage(counts: Json) -> Usage:
        cached = int(counts.get("cacheReadInputTokens", 0))
        written = int(counts.get("cacheCreationInputTokens", 0))
        return Usage(
            input=int(counts.get("inputTokens", 0)) + cached + written,
            cached=cached,
            cache_write=written,
            output=int(counts.get("outputTokens", 0)),
        )

    if not 0 <= float(dollars) < float("inf"):
        raise ValueError("not an amount")
    return StatedBill(float(dollars), {name: usage(one) for name, one in (by_model or {}).items()})


def _hour_writes(counts: Json) -> int:
    written = int((counts.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0)
    return min(written, usage_in(counts).cache_write)


def _is_set(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_is_set, value.values()))
    return bool(value) and value not in AT_LIST_PRICE
