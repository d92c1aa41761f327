"""Reads a trial's receipt as a task."""

from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path

from assay.base.errors import AssayError
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation
from assay.replies.reply import Copy
from assay.tasks.task import ModelResponse, Task, ToolUse, one_at_a_time
from assay.tasks.transcript import Transcript


def read(folder: Path, seen: set[str]) -> list[Transcript]:
    try:
        receipt = store.load(folder.resolve())
        return [transcript_of(Conversation(folder.resolve(), receipt))]
    except store.Damaged as error:
        raise AssayError(
            f"{folder}: cannot read the receipt: {error}. "
            "Name a trial's folder where `assay run` left it, under receipts/."
        ) from None


def task_of(
    conversation: Conversation, question: str = "", copies_read: Iterable[frozenset[Copy]] = ()
) -> Task:
    """Takes the calls one at a time. `copies_read` has an entry for each reply that came."""
    arm = conversation.receipt.arm  # it stands for the server
    uses = [
        ToolUse(arm, exchange.call, exchange.reply, tools=conversation.tools_after(index))
        for index, exchange in enumerate(conversation.calls)
    ]
    for use, read in zip((use for use in uses if use.reply), copies_read, strict=False):
        use.copies_read = read
    return Task(question, one_at_a_time(uses), None, conversation.tools, conversation.instructions)


def transcript_of(conversation: Conversation) -> Transcript:
    """Adds what a client's trial tells of its model: the prompt, the requests and the answer."""
    receipt = conversation.receipt
    task = task_of(conversation, receipt.requested.get("prompt", ""))
    if receipt.requests:
        task.responses = _responses_to_requests(conversation, task.uses)
    task.answer = receipt.ending.text if receipt.ending else None
    task.responses[0].told = task.question
    task.responses[-1].said = task.answer or ""
    return Transcript(conversation.folder, receipt.requested.get("cli"), [task], tools=task.tools)


def _responses_to_requests(conversation: Conversation, uses: list[ToolUse]) -> list[ModelResponse]:
    """Gives each call to the last request that went to the model before it."""
    receipt = conversation.receipt
    responses = [ModelResponse(model=receipt.requested.get("model")) for _ in receipt.requests]
    for seen in receipt.responses:
        response = responses[seen.request]
        response.model = seen.model or response.model
        response.usage = seen.usage or response.usage
    times = [request.at for request in receipt.requests]
    for exchange, use in zip(conversation.calls, uses, strict=True):
        responses[max(bisect_right(times, exchange.request.at) - 1, 0)].uses.append(use)
    return responses
