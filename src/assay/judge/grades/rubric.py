"""What the answers of one case are held to."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from assay.base import function_worker
from assay.base.schema import Json
from assay.spec.grading import CITATIONS, LIMITATIONS, Grading
from assay.spec.plans.templates import render


@dataclass(frozen=True)
class Rubric:
    root: Path
    """The workspace, which holds the functions that `grading` names."""
    grading: Grading
    params: Json
    facts: Json
    from_baseline: bool = False
    """Whether the baseline's answer gives the facts that `facts` lacks."""

    @property
    def asks_for_claims(self) -> bool:
        """Tells whether there is an answer to grade. Without one, only the state is graded."""
        return bool(self.facts or self.grading.facts or self.from_baseline)

    def trusting(self, answer: Json) -> Self:
        """Returns the rubric that takes this answer for the baseline's."""
        if not self.from_baseline:
            return self
        claims = self.claims_in(answer)
        trusted = {name: claims[name] for name in claims if name not in self.grading.extras}
        return replace(self, facts=trusted | self.facts)

    def call(self, function: str, *arguments: Any) -> Any:
        return function_worker.call(self.root, function, self.grading.seconds, *arguments)

    def expected_claims(self) -> Json:
        asked: Json = render(self.grading.facts, {"facts": self.facts, "params": self.params})
        return asked or self.facts

    def claims_in(self, answer: Json) -> Json:
        """Returns the answer without the parts that have a grade of their own."""
        claims = dict(answer)
        if self.grading.citations:
            claims.pop(CITATIONS, None)
        if self.grading.limitations:
            claims.pop(LIMITATIONS, None)
        return claims
