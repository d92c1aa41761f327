"""Reads a trial's receipt as a transcript."""

from bisect import bisect_right
from pathlib import Path

from assay.base.errors import AssayError
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation
from assay.tasks.transcript import Question, Response, ToolUse, Transcript, Usage


def read(folder: Path, seen: set[str]) -> list[Transcript]:
    try:
        receipt = store.load(folder.resolve())
        return [transcript_of(Conversation(folder.resolve(), receipt))]
    except store.Damaged as error:
        raise AssayError(
            f"{folder}: cannot read the receipt: {error}. "
            "Name a trial's folder where `assay run` left it, under receipts/."
        ) from None


def transcript_of(conversation: Conversation) -> Transcript:
    """Returns the replies as the client was delivered them. The arm stands for the server."""
    receipt = conversation.receipt
    uses = [ToolUse(receipt.arm, call.call, call.reply) for call in conversation.calls]
    if receipt.requests:
        responses = _responses_to_requests(conversation, uses)
    else:  # a plan's calls, as a model would make them: one at a time, and then the answer
        responses = [*(Response(uses=[use]) for use in uses), Response()]
    prompt = receipt.requested.get("prompt", "")
    answer = receipt.ending.text if receipt.ending else None
    responses[0].told = prompt
    responses[-1].said = answer or ""
    return Transcript(
        conversation.folder,
        receipt.requested.get("cli"),
        [Question(prompt, responses, answer)],
        tools=conversation.tools,
    )


def _responses_to_requests(conversation: Conversation, uses: list[ToolUse]) -> list[Response]:
    """Gives each call to the last request that went to the model before it."""
    receipt = conversation.receipt
    responses = [Response(model=receipt.requested.get("model")) for _ in receipt.requests]
    for seen in receipt.responses:
        response = responses[seen.request]
        response.model = seen.model or response.model
        if usage := seen.usage:
            response.usage = Usage(usage.input, usage.cached, usage.cache_write, usage.output)
    times = [request.at for request in receipt.requests]
    for exchange, use in zip(conversation.calls, uses, strict=True):
        responses[max(bisect_right(times, exchange.request.at) - 1, 0)].uses.append(use)
    return responses
