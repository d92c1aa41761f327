"""Measures a conversation. A new group of metrics gets rows in `definitions`, and a line here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from assay.cost.measurement import Measurement, Unknown, as_lower_bounds
from assay.cost.messages import MEDIA, has_uncounted_media, message_metrics
from assay.cost.model_input import context_metrics, model_inputs
from assay.cost.processes import resource_metrics, time_metrics
from assay.cost.submitted import Submitted, submissions
from assay.cost.task_cost import ClientTask, projected_task, recorded_task, task_metrics
from assay.cost.timeline import TimedCall, outline, timed
from assay.cost.usage import usage_is_partial, usage_metrics
from assay.measure.clients.adapter import Adapter
from assay.measure.models.prices import Pricing
from assay.measure.receipts.conversation import Conversation
from assay.measure.receipts.format import Receipt
from assay.spec.config import Client, Price
from assay.spec.metrics import CONTEXT, METRICS, TASK, USAGE
from assay.tasks.task import Task

CLIPPED = "the client clipped a reply, and a real agent would need more calls"
PARTIAL_USAGE = "a response ended without its usage"


@dataclass(frozen=True)
class Metering:
    """Who ran a trial, and how its task is priced."""

    adapter: Adapter | None
    """That of the client which ran it, if one did."""
    pricing: Pricing | None
    """None unless the model was a real one."""
    priced_for: Sequence[Client]
    prices: Mapping[str, Price]


@dataclass(frozen=True)
class MeasuredConversation:
    """What was counted in a conversation. Trials that said the same can share it.

    Its methods add what differs between such trials: times, resources and usage.
    """

    counts: list[Measurement]
    submitted: list[Submitted]
    calls: list[TimedCall]
    has_media: bool
    clipped: bool
    """Whether a script went on with data that its client had not given the model."""
    pricing: Pricing | None
    """None unless the model was a real one."""

    def measurements(self, receipt: Receipt) -> list[Measurement]:
        found = self.counts + time_metrics(receipt) + resource_metrics(receipt)
        if self.pricing:
            found += usage_metrics(receipt, self.pricing)
            if usage_is_partial(receipt):
                return as_lower_bounds(found, USAGE, PARTIAL_USAGE)
        if self.clipped:
            return as_lower_bounds(found, METRICS, CLIPPED)
        if self.has_media:
            return as_lower_bounds(found, ("reply_tokens", *CONTEXT), MEDIA)
        return found

    def timeline(self, receipt: Receipt) -> list[TimedCall]:
        return timed(self.calls, receipt)


def measure(conversation: Conversation, task: Task, metering: Metering) -> MeasuredConversation:
    """Counts what was said. The conversation has what only the wire shows of the task."""
    replies = conversation.replies
    scripted = metering.pricing is None
    counts = message_metrics(conversation)
    has_media = any(has_uncounted_media(reply) for reply in replies)
    submitted = []
    if metering.adapter:
        inputs = model_inputs(conversation, metering.adapter)
        counts += context_metrics(inputs)
        copies_read = [use.copies_read for use in task.uses if use.reply]
        submitted = submissions(inputs, replies, copies_read, scripted)
        tasks = [recorded_task(client, task, inputs) for client in metering.priced_for]
        if has_media:
            tasks = [replace(each, lower_bound=MEDIA) for each in tasks]
    elif any(exchange.frame and not exchange.reply for exchange in conversation.calls):
        unread = Unknown("a reply was too large to read")
        tasks = [ClientTask(client, unread) for client in metering.priced_for]
    else:
        tasks = [projected_task(client, task) for client in metering.priced_for]
    counts += task_metrics(tasks, metering.prices)
    catalog = next(count for count in counts if count.metric == "catalog_tokens")
    if catalog.lower_bound:
        counts = as_lower_bounds(counts, TASK, catalog.lower_bound)
    return MeasuredConversation(
        counts=counts,
        submitted=submitted,
        calls=outline(conversation.calls),
        has_media=has_media,
        clipped=scripted and any(result.state not in ("whole", "never") for result in submitted),
        pricing=metering.pricing,
    )
