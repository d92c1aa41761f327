"""A trial's calls in brief, for reports."""

from assay.base.files import digest_json
from assay.base.schema import Schema
from assay.base.secrets import masked_start
from assay.cost.messages import reply_tokens
from assay.measure.receipts.conversation import Exchange
from assay.measure.receipts.format import Receipt
from assay.replies.reply import Reply, compact

MAX_CALLS = 50
MAX_CHARACTERS = 300


class TimedCall(Schema):
    """One call, cut short enough for a report."""

    tool: str
    args: str
    reply: str
    """The start of the reply's first copy."""
    whole: bool
    """Whether `reply` is all that it said."""
    digest: str
    """Of both copies, to tell which replies are equal without reading them again."""
    answered: bool
    error: bool
    bytes: int | None
    tokens: int | None
    at: float = 0
    seconds: float | None = None


def outline(calls: list[Exchange]) -> list[TimedCall]:
    """Returns the calls without their times, so that trials which said the same can share them."""
    return [_brief(exchange) for exchange in calls[:MAX_CALLS]]


def timed(calls: list[TimedCall], receipt: Receipt) -> list[TimedCall]:
    """Returns an outline with the times of one trial."""
    spans = []
    for request, reply in receipt.exchanges("tools/call").items():
        asked_at = receipt.frames[request].at
        seconds = None if reply is None else round(receipt.frames[reply].at - asked_at, 3)
        spans.append({"at": round(asked_at, 3), "seconds": seconds})
    return [call.model_copy(update=span) for call, span in zip(calls, spans, strict=False)]


def copies_of(reply: Reply | None) -> list[str]:
    """Returns a reply's text, and then its structured content if that says something else."""
    if reply is None:
        return ["No usable reply."]
    if not reply.text:
        return [compact(reply.result)]
    if reply.structured is None or reply.structured == reply.data_in_text:
        return [reply.text]
    return [reply.text, reply.structured_json]


def _brief(exchange: Exchange) -> TimedCall:
    reply = exchange.reply
    frame = exchange.frame
    args = masked_start(compact(exchange.call.args), MAX_CHARACTERS + 1)
    if len(args) > MAX_CHARACTERS:
        args = args[:MAX_CHARACTERS] + "..."
    copies = copies_of(reply)
    shown = masked_start(copies[0], MAX_CHARACTERS + 1)
    return TimedCall(
        tool=exchange.call.tool[:MAX_CHARACTERS],
        args=args,
        reply=shown[:MAX_CHARACTERS],
        whole=copies == [shown[:MAX_CHARACTERS]],
        digest=digest_json(copies)[:16],
        answered=reply is not None,
        error=reply is None or reply.error,
        bytes=frame.bytes if frame else None,
        tokens=reply_tokens(reply) if reply else None,
    )
