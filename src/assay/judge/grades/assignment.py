"""What one arm was given to do in one case, which is all that grading its trials needs."""

from collections.abc import Callable
from dataclasses import dataclass

from assay.base.schema import Json
from assay.measure.receipts.format import SCRATCH
from assay.spec.plans.steps import Step
from assay.spec.plans.templates import render_text
from assay.spec.study import Arm, Case, State


@dataclass(frozen=True)
class Assignment:
    arm: Arm
    case: Case
    question: str
    """A template, as the study has it."""
    prompt: str
    """All that a model would be asked. It is empty unless a task cost is projected."""
    setup: list[Step]
    state: State | None
    context: Callable[[str], Json]
    """Returns what templates know of a trial that has this scratch folder."""
    scripted: bool
    warm: int
    """The number of warm repeats."""
    compared: bool
    """Whether its replies are compared with the other arm's."""

    @property
    def probe(self) -> bool:
        return self.case.refusal is not None

    def filled(self, template: str) -> str:
        return render_text(template, self.context(SCRATCH))
