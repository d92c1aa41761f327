"""The projected bill of some transcripts, beside the real one."""

from dataclasses import dataclass, field
from pathlib import Path

from assay.cost.billing import PRICED_AS
from assay.cost.profile.figures import Bill
from assay.cost.profile.spending import Spending, usage_of
from assay.measure.clients import ADAPTERS
from assay.measure.models.prices import price
from assay.tasks.transcript import Transcript

LONGEST_MODEL = 60


@dataclass
class _FileBill:
    stated_usd: float | None = None
    """A client's own total covers its sub-agents too, so it stands for the whole file."""
    listed_usd: float = 0.0
    unpriced_models: set[str] = field(default_factory=set)


class Bills:
    def __init__(self) -> None:
        self.task_usd = 0.0
        """The projection, with the client's usual model in place of one that has no price."""
        self._projected_tokens = 0.0
        self._stand_ins: dict[str, str] = {}
        self._billed_tokens = 0
        self._projected_of_billed = 0.0
        self._files: dict[Path, _FileBill] = {}
        self._with_usage = 0
        self._without_usage = 0

    def add(self, transcript: Transcript, spending: Spending) -> None:
        projected_tokens = sum(charge.read + charge.written for charge in spending.charged)
        self.task_usd += spending.usd
        self._projected_tokens += projected_tokens
        if spending.priced_as != spending.model:
            self._stand_ins[spending.model] = spending.priced_as

        responses = transcript.responses
        if not responses:
            return
        if not all(map(usage_of, responses)):
            self._without_usage += 1
            return
        self._with_usage += 1
        self._projected_of_billed += projected_tokens
        file = self._files.setdefault(transcript.file, _FileBill())
        if transcript.stated:
            file.stated_usd = (file.stated_usd or 0) + transcript.stated.usd
        provider = ADAPTERS[spending.client].api.provider
        for response in responses:
            usage = response.usage
            assert usage
            self._billed_tokens += usage.input
            model = response.model or spending.model
            usd = price(usage, model, provider)
            if usd is None:
                file.unpriced_models.add(model)
            else:
                file.listed_usd += usd

    def projected(self) -> Bill:
        input_tokens = round(self._projected_tokens)
        if not self._stand_ins:
            return Bill(input_tokens, round(self.task_usd, 9))
        model, usual = min(self._stand_ins.items())
        reason = (
            f"no price is known for {model[:LONGEST_MODEL]}; "
            f"priced as {PRICED_AS.get(usual, usual)}, the projection is ${self.task_usd:,.4f}"
        )
        return Bill(input_tokens, None, reason)

    def billed(self) -> Bill | None:
        if self._without_usage or not self._with_usage:
            return None
        usd = 0.0
        for file in self._files.values():
            if file.stated_usd is not None:
                usd += file.stated_usd
            elif file.unpriced_models:
                reason = f"no price is known for {min(file.unpriced_models)[:LONGEST_MODEL]}"
                return Bill(self._billed_tokens, None, reason)
            else:
                usd += file.listed_usd
        return Bill(self._billed_tokens, round(usd, 9))

    def why_not_billed(self) -> str | None:
        if not self._with_usage:
            return "no transcript tells its usage"
        if not self._without_usage:
            return None
        return (
            f"usage is missing from {self._without_usage:,} of the transcripts; the rest were "
            f"billed {self._billed_tokens:,} input tokens, and projected "
            f"{self._projected_of_billed:,.0f}"
        )
