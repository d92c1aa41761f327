"""What is counted in the messages between client and server."""

from functools import lru_cache

from pydantic_core import from_json, to_json

from assay.base.schema import Json
from assay.cost import tokens
from assay.cost.catalog import catalog_tokens, each_once
from assay.cost.copies import share_apart
from assay.cost.images import dearest_image_tokens
from assay.cost.measurement import Measurement, Unknown, Value, as_lower_bounds, measured
from assay.cost.unseen import kept_of_block
from assay.measure.receipts.conversation import Conversation, Exchange
from assay.replies.reply import Call, Reply, compact

MISSED_TOOLS = "the server changed its tools after they were last listed"

MEDIA = "audio, binary resources and unreadable images are counted in bytes, not tokens"


def message_metrics(conversation: Conversation) -> list[Measurement]:
    return _call_metrics(conversation.calls) + _catalog_metrics(conversation)


def request_tokens(call: Call) -> int:
    return tokens.count(compact({"name": call.tool, "arguments": call.args}))


def reply_tokens(reply: Reply) -> int:
    """Counts the images, the larger copy, and the data that only the smaller copy holds.

    A client submits one copy, and clients differ in which.
    """
    return sum(_reply_parts(reply))


def split_tokens(reply: Reply) -> int:
    """Counts the data that only the smaller copy holds, so that neither copy is whole."""
    return 0 if reply.structured is None else _reply_parts(reply)[1]


def _reply_parts(reply: Reply) -> tuple[int, int]:
    links = [compact(kept_of_block(link)) for link in reply.links]
    text = "\n".join(filter(None, [reply.text, *links]))
    structured = "" if reply.structured is None else reply.structured_json
    copies = [text, structured]
    images = 0
    for block in reply.blocks:
        encoded = _base64_of(block)
        if encoded:  # a copy may repeat it
            copies = [copy.replace(encoded, "") for copy in copies]
            images += _image_tokens(block) or 0
    (fewer, smaller), (more, larger) = sorted((tokens.count(copy), copy) for copy in copies)
    return images + more, round(fewer * share_apart(smaller, larger))


def media_bytes(reply: Reply) -> int:
    """Counts images, audio and binary resources at their decoded size."""
    return sum(len(_base64_of(block).rstrip("=")) * 3 // 4 for block in reply.blocks)


def has_uncounted_media(reply: Reply) -> bool:
    """Tells whether a reply has audio, a binary resource, or an image that cannot be read."""
    return any(_base64_of(block) and _image_tokens(block) is None for block in reply.blocks)


def _call_metrics(calls: list[Exchange]) -> list[Measurement]:
    replies = [exchange.reply for exchange in calls if exchange.reply]
    replied: Value
    if any(exchange.frame and not exchange.reply for exchange in calls):
        replied = Unknown("a reply was too large to read")
    else:
        replied = sum(reply_tokens(reply) for reply in replies)
    return measured(
        calls=len(calls),
        errors=sum(exchange.reply is None or exchange.reply.error for exchange in calls),
        request_tokens=sum(request_tokens(exchange.call) for exchange in calls),
        reply_bytes=_reply_bytes(calls),
        reply_tokens=replied,
        media_bytes=sum(media_bytes(reply) for reply in replies),
    )


def _catalog_metrics(conversation: Conversation) -> list[Measurement]:
    if not conversation.listings:
        unlisted = Unknown("the catalog was never listed")
        return measured(catalog_bytes=unlisted, catalog_tokens=unlisted)
    offered = each_once([listing.tools for listing in conversation.listings])
    instructions = conversation.instructions
    first = conversation.listings[0]
    counted, beyond_frames = _catalog_size(
        to_json(offered), to_json(first.sent_tools), instructions
    )
    counts = measured(
        catalog_bytes=_reply_bytes(first.pages) + beyond_frames + _size(instructions),
        catalog_tokens=counted,
    )
    # A CLI that does not list the tools again does not give its model the new ones.
    if conversation.receipt.driver == "sdk" and conversation.missed_tools:
        return as_lower_bounds(counts, ("catalog_bytes", "catalog_tokens"), MISSED_TOOLS)
    return counts


@lru_cache(maxsize=64)  # the cases of a study are offered the same tools
def _catalog_size(offered_json: bytes, sent_json: bytes, instructions: str) -> tuple[int, int]:
    """Returns the tokens offered, and the bytes by which that exceeds the first listing as sent.

    What the arm edited, and what arrived later, is not in that listing's frames.
    """
    offered = from_json(offered_json)
    beyond_frames = _size(compact(offered)) - _size(compact(from_json(sent_json)))
    return catalog_tokens(offered, instructions), beyond_frames


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _image_tokens(block: Json) -> int | None:
    return dearest_image_tokens(_base64_of(block)) if block.get("type") == "image" else None


def _base64_of(block: Json) -> str:
    match block:
        case {"data": str(encoded)} | {"resource": {"blob": str(encoded)}}:
            return encoded
    return ""


def _reply_bytes(exchanges: list[Exchange]) -> int:
    return sum(exchange.frame.bytes for exchange in exchanges if exchange.frame)
