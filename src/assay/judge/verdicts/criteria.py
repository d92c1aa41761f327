"""What a study asks of a verdict."""

from dataclasses import dataclass

from assay.judge.verdicts.sequence import ALPHA
from assay.spec.study import Study

DEFAULT_MARGIN: float = Study.model_fields["margin"].default
DEFAULT_MAX_LOSS: float = Study.model_fields["max_loss"].default


@dataclass(frozen=True)
class Criteria:
    metric: str
    min_pairs: int
    margin: float = DEFAULT_MARGIN
    tolerance: float = 0
    require_plan: bool = False
    candidates: int = 1
    max_loss: float = DEFAULT_MAX_LOSS
    clients: tuple[str, ...] = ()  # those whose task cost the pairs have
    task_first: bool = False  # whether task cost decides before the metric does
    scripted: bool = False  # whether a plan decides the calls, so that trials may repeat exactly
    claims_total: bool = False  # whether the verdict is the one on the total
    ceiling: float = 0  # if not zero, a total allows for an unseen trial that costs this much

    @property
    def alpha(self) -> float:
        """A baseline's candidates share the chance of an error equally (Bonferroni)."""
        return ALPHA / self.candidates
