"""The data from which the report draws a pair when it is opened."""

import json
from collections.abc import Sequence
from pathlib import Path

from assay.base.schema import Json
from assay.judge.grades.format import GradedTrial, Grades
from assay.report.run import sentences
from assay.report.run.previews import Preview, Previews

MAX_BYTES = 4_000_000  # for calls and grades, so that the page stays under 10 MB


class Timelines:
    """Texts and calls that repeat are stored once."""

    def __init__(self, cohorts: Sequence[Grades], root: Path | None) -> None:
        self._shared: dict[str, int] = {}
        self._bytes = 0
        previews = Previews(root)
        details: dict[str, Json] = {}
        pairs = [pair for grades in cohorts for pair in grades.by_pair().values()]
        # If there is not room for all, failures and early pairs come first.
        pairs.sort(key=lambda pair: (all(trial.correct for trial in pair), pair[0].pair))
        for pair in pairs:
            if self._bytes >= MAX_BYTES:
                break
            for trial, shown in zip(pair, previews.of_pair(pair), strict=True):
                details[trial.receipt] = self._detail(trial, shown)
        self.data = {
            "cohorts": {grades.path: self._cohort(grades, details) for grades in cohorts},
            "shared": [json.loads(text) for text in self._shared],
        }

    def _cohort(self, grades: Grades, details: dict[str, Json]) -> Json:
        pairs = {
            number: {trial.arm: details.get(trial.receipt) for trial in trials}
            for number, trials in grades.by_pair().items()
        }
        return {"folder": grades.folder, "arms": grades.arms, "pairs": pairs}

    def _detail(self, trial: GradedTrial, previews: Sequence[Preview]) -> Json:
        grades = [[name, grade.result, grade.reason] for name, grade in trial.grades.items()]
        submissions = iter(trial.submitted)
        calls = []
        for call, preview in zip(trial.timeline, previews, strict=True):
            shown = call.model_dump(include={"tool", "args", "error", "bytes", "tokens"})
            shown |= vars(preview)
            if call.answered and trial.submitted:
                shown["submitted"] = sentences.submission(next(submissions))
            calls.append([self._share(shown), call.at, call.seconds])
        more = int(trial.metrics.get("calls") or 0) - len(calls)
        outcome = [trial.status, trial.detail, trial.stderr, trial.position, grades, more]
        detail = {"outcome": self._share(outcome), "calls": calls}
        self._bytes += len(json.dumps(detail))
        return detail

    def _share(self, value: object) -> int:
        text = json.dumps(value)
        if text not in self._shared:
            self._shared[text] = len(self._shared)
            self._bytes += len(text) + 5 * sum(map(text.count, "<>&'"))  # as it will be escaped
        return self._shared[text]
