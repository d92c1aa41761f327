"""Measures a conversation. A new group of metrics gets rows in `definitions`, and a line here."""

from dataclasses import dataclass, replace

from assay.cost.measurement import Measurement, as_lower_bounds
from assay.cost.messages import MEDIA, has_uncounted_media, message_metrics
from assay.cost.model_input import context_metrics, model_inputs
from assay.cost.processes import resource_metrics, time_metrics
from assay.cost.submitted import Submitted, submissions
from assay.cost.task_cost import projected_tasks, recorded_task, task_metrics
from assay.cost.timeline import TimedCall, outline, timed
from assay.cost.usage import usage_is_partial, usage_metrics
from assay.measure.clients import adapter_of, pricing_of
from assay.measure.models.prices import Pricing
from assay.measure.receipts.conversation import Conversation
from assay.measure.receipts.format import Receipt
from assay.replies.reply import Copy
from assay.spec.cohort import Cohort
from assay.spec.metrics import CONTEXT, METRICS, TASK, USAGE

CLIPPED = "the client clipped a reply, and a real agent would need more calls"
PARTIAL_USAGE = "a response ended without its usage"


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


def measure(
    cohort: Cohort, conversation: Conversation, copies_read: list[frozenset[Copy]]
) -> MeasuredConversation:
    """Counts what was said. `copies_read` says, for each reply, what the plan and answer used."""
    replies = conversation.replies
    scripted = cohort.driver.scripted
    client = adapter_of(cohort) if cohort.driver.client else None
    counts = message_metrics(conversation)
    has_media = any(has_uncounted_media(reply) for reply in replies)
    submitted = []
    if client:
        inputs = model_inputs(conversation, client)
        counts += context_metrics(inputs)
        submitted = submissions(inputs, replies, copies_read, scripted)
        calls = [exchange.call for exchange in conversation.calls]
        tasks = [recorded_task(each, inputs, calls) for each in cohort.priced_clients.values()]
        if has_media:
            tasks = [replace(task, lower_bound=MEDIA) for task in tasks]
    else:
        tasks = projected_tasks(cohort, conversation, copies_read)
    counts += task_metrics(tasks, cohort.prices)
    catalog = next(count for count in counts if count.metric == "catalog_tokens")
    if catalog.lower_bound:
        counts = as_lower_bounds(counts, TASK, catalog.lower_bound)
    return MeasuredConversation(
        counts=counts,
        submitted=submitted,
        calls=outline(conversation.calls),
        has_media=has_media,
        clipped=scripted and any(result.state not in ("whole", "never") for result in submitted),
        pricing=None if scripted else pricing_of(cohort),
    )
