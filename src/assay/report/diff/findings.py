"""What `assay diff` found, and the verdict and exit code that follow from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from assay.base.errors import AssayError
from assay.base.paths import RESULTS, SUMMARY
from assay.base.schema import Json
from assay.base.words import listed
from assay.judge import MAX_REGRESSION
from assay.judge.accepted import Accepted, Entry, acceptable, entry_of
from assay.judge.changes.cost import Cost, Costs, costs_of, total
from assay.judge.changes.record import (
    CatalogEdit,
    Changed,
    Changes,
    Dropped,
    Problem,
    joined,
    merge,
)
from assay.judge.changes.steps import ERROR
from assay.judge.grades.format import Grades
from assay.judge.verdicts.gate import Exit, ratio_limit
from assay.measure.receipts.format import Quirk
from assay.report.run.summary import read_summary
from assay.spec.metrics import CLIENT_NAMES

NOTABLE_RISE = 10.0  # percent, of one case

Verdict = Literal[
    "broken",
    "lost",
    "costlier",
    "incomplete",
    "changed",
    "unchecked",
    "inconclusive",
    "cheaper",
    "same",
]
EXITS: Mapping[Verdict, Exit] = {
    "broken": Exit.REGRESSION,
    "lost": Exit.REGRESSION,
    "incomplete": Exit.BROKEN,
    "changed": Exit.NOT_ENOUGH_EVIDENCE,
    "unchecked": Exit.NOT_ENOUGH_EVIDENCE,
}


@dataclass(frozen=True)
class Labels:
    """What was compared, as the report names it."""

    base: str
    head: str
    command: str = ""


@dataclass(frozen=True)
class Findings:
    labels: Labels
    changes: Changes = field(default_factory=Changes)
    accepted: Accepted = field(default_factory=Accepted)
    max_regression: float = MAX_REGRESSION
    skipped: Sequence[str] = ()
    cases: Sequence[str] = ()
    costs: Costs = field(default_factory=dict)
    faults: Sequence[str] = ()
    """What went wrong with the run itself."""
    has_secret: bool = False
    """Whether a secret was masked in what had to be compared, which is then among the faults."""
    quirks: Sequence[Quirk] = ()
    """What the head does that only some clients accept, and the base did not."""
    suite_verdict: str = "inconclusive"
    """The pipeline's verdict on the total, which knows whether a change in cost is only noise."""

    @cached_property
    def broken(self) -> list[Problem]:
        """Failed calls, clipped replies, and the catalog's edits that may refuse a call."""
        edits = [Problem(tool=edit.tool, reason=describe(edit)) for edit in self.breaking]
        return [*self.failed, *edits]

    @cached_property
    def failed(self) -> list[Problem]:
        """What was seen to break: failed calls and clipped replies."""
        broken = list(self.changes.broken)
        for clip in self.changes.clipped:
            clients = listed([CLIENT_NAMES.get(client, client) for client in clip.clients])
            reason = f"its reply will now be clipped by {clients}"
            broken.append(Problem(tool=clip.tool, cases=clip.cases, reason=reason))
        return broken

    @cached_property
    def breaking(self) -> list[CatalogEdit]:
        """The refusals, without the removal of a tool whose failed call says as much."""
        failed = {problem.tool for problem in self.changes.broken}
        return [edit for edit in self.refusals if edit.argument or edit.tool not in failed]

    @cached_property
    def refusals(self) -> list[CatalogEdit]:
        return [loss for loss in self.unaccepted if isinstance(loss, CatalogEdit)]

    @cached_property
    def needed(self) -> list[Dropped]:
        return [dropped for dropped in self.changes.dropped if dropped.needed]

    @cached_property
    def dropped(self) -> list[Dropped]:
        """The drops that are neither needed nor accepted."""
        return [loss for loss in self.unaccepted if isinstance(loss, Dropped)]

    @cached_property
    def changed(self) -> list[Changed]:
        return [
            each for each in self.unaccepted if isinstance(each, Changed) and each.path != ERROR
        ]

    @cached_property
    def unfailed(self) -> list[Changed]:
        """The calls that only the base refused: each is a fix, or a check that has gone."""
        return [
            each for each in self.unaccepted if isinstance(each, Changed) and each.path == ERROR
        ]

    @cached_property
    def unaccepted(self) -> list[Dropped | Changed | CatalogEdit]:
        return [loss for loss in acceptable(self.changes) if not self.accepted.covers(loss)]

    @cached_property
    def meant(self) -> list[Entry]:
        """The accepted entries that this run bears out."""
        return sorted(self.accepted.entries() & set(map(entry_of, acceptable(self.changes))))

    @cached_property
    def stale(self) -> list[Entry]:
        """The accepted entries that match nothing, and would hide the same loss another day."""
        return sorted(self.accepted.entries() - set(self.meant))

    @cached_property
    def task(self) -> dict[str, Cost]:
        return {client: total(list(self.costs.get(client, {}).values())) for client in CLIENT_NAMES}

    @cached_property
    def over_limit(self) -> dict[str, float]:
        """The ratio of each client whose total rose by more than is allowed."""
        ratios = {
            client: total([cost for cost in cases.values() if cost.is_fair]).ratio or 1
            for client, cases in self.costs.items()
        }
        return _above(ratios, self.max_regression)

    @cached_property
    def costlier_cases(self) -> dict[str, float]:
        """The highest ratio of each case that rose a lot, since a total can hide it."""
        ratios: dict[str, float] = {}
        for cases in self.costs.values():
            for case, cost in cases.items():
                if cost.ratio and cost.is_fair:
                    ratios[case] = max(cost.ratio, ratios.get(case, 0))
        return _above(ratios, max(NOTABLE_RISE, self.max_regression))

    @cached_property
    def unpriced(self) -> list[str]:
        """The cases that some client's total leaves out, because their cost is unknown."""
        costs = (each for cases in self.costs.values() for each in cases.items())
        return sorted({case for case, cost in costs if cost.ratio is None})

    @property
    def verdict(self) -> Verdict:
        if self.needed:
            return "lost"
        if self.broken:
            return "broken"
        if self.over_limit:
            return "costlier"
        if self.faults:
            return "incomplete"
        if self.unaccepted:
            return "changed"
        if not self.changes.replayed:
            return "unchecked"
        if self.suite_verdict == "costlier":
            return "costlier"
        if self.changes.unsure or self.unpriced:
            return "inconclusive"
        if self.suite_verdict == "cheaper":
            return "cheaper"
        return "same" if self.suite_verdict == "same" else "inconclusive"

    @property
    def exit(self) -> int:
        return int(Exit.REGRESSION if self.over_limit else EXITS.get(self.verdict, Exit.PASSED))

    def json(self) -> Json:
        changes = self.changes

        def rows(losses: Sequence[Dropped | Changed]) -> list[Json]:
            return [each.model_dump() | {"accepted": self.accepted.covers(each)} for each in losses]

        return {
            "verdict": self.verdict,
            "exit": self.exit,
            **asdict(self.labels),
            "task": {client: cost.model_dump() for client, cost in self.task.items()},
            "dropped": rows(changes.dropped),
            "changed": rows(changes.changed),
            "broken": [problem.model_dump() for problem in self.broken],
            "uncovered": changes.uncovered,
            **changes.model_dump(include=_AS_FOUND),
            "max_regression": self.max_regression,
            "over_limit": self.over_limit,
            "costlier_cases": self.costlier_cases,
            "cases": list(self.cases),
            "skipped": list(self.skipped),
            "unpriced": self.unpriced,
            "quirks": list(self.quirks),
            "faults": list(self.faults),
        }


_AS_FOUND = {"unsure", "baseline_errors", "lookalikes", "catalog", "reply_tokens", "replayed"}


def findings_of(
    root: Path,
    labels: Labels,
    accepted: Accepted,
    max_regression: float = MAX_REGRESSION,
    skipped: Sequence[str] = (),
    names: Mapping[str, str] | None = None,
) -> Findings:
    """Reads a finished run of one study. `names` gives its cases the names that the user typed."""
    summary = read_summary(root / SUMMARY)
    cases = {
        (names or {}).get(row.case, row.case): read_grades(root / RESULTS / "grades", row.path)
        for row in summary.comparisons
    }
    return Findings(
        labels=labels,
        changes=merge([_changes_in(case, grades) for case, grades in cases.items()]),
        accepted=accepted,
        max_regression=max_regression,
        skipped=skipped,
        cases=list(cases),
        costs=costs_of(cases),
        faults=[f"{case}: {fault}" for case, grades in cases.items() for fault in _faults(grades)],
        has_secret=any(map(_has_secret, cases.values())),
        quirks=sorted({quirk for grades in cases.values() for quirk in _new_quirks(grades)}),
        suite_verdict=summary.suites[0].verdict if summary.suites else "inconclusive",
    )


def not_started(labels: Labels, error: str) -> Findings:
    """Returns the findings on a candidate that builds, but will not start."""
    return Findings(labels, Changes(broken=[Problem(tool="", reason=error)]))


def describe(edit: CatalogEdit) -> str:
    if edit.change == "changed" and edit.detail and not edit.argument:
        return f"{edit.detail} changed"
    subject = f"argument {edit.argument}" if edit.argument else "the tool"
    if edit.change == "required":
        return f"{subject} is now required" + (f" ({edit.detail})" if edit.detail else "")
    return f"{subject} was {edit.change}" + (f": {edit.detail}" if edit.detail else "")


def _above(ratios: Mapping[str, float], percent: float) -> dict[str, float]:
    """Returns the ratios that rose by more than this, the highest first."""
    ranked = sorted(ratios.items(), key=lambda item: -item[1])
    return {name: ratio for name, ratio in ranked if ratio > ratio_limit(percent)}


def read_grades(folder: Path, cohort: str) -> Grades:
    path = folder / f"{cohort}.json"
    try:
        return Grades.read(path)
    except (OSError, ValueError):
        raise AssayError(f"{path} is missing or damaged. Run `assay diff` again.") from None


def _changes_in(case: str, grades: Grades) -> Changes:
    """Returns a case's changes. A trial that failed is among them, whatever it failed for."""
    changes = (grades.changes or Changes()).model_copy(deep=True)
    explained = changes.broken or changes.clipped or any(each.needed for each in changes.dropped)
    baseline_passed = any(t.correct for t in grades.trials if t.arm == grades.baseline)
    if baseline_passed and not explained:
        changes.broken = joined(
            Problem(tool="", reason=trial.fault)
            for trial in grades.trials
            if trial.arm == grades.candidate and trial.counted and trial.correct is False
        )
    for finding in (
        *changes.dropped,
        *changes.changed,
        *changes.broken,
        *changes.unsure,
        *changes.baseline_errors,
        *changes.clipped,
        *changes.lookalikes,
    ):
        finding.cases = [case]
    return changes


def _new_quirks(grades: Grades) -> set[Quirk]:
    seen: dict[str, set[Quirk]] = {grades.baseline: set(), grades.candidate: set()}
    for trial in grades.trials:
        seen[trial.arm].update(trial.quirks)
    return seen[grades.candidate] - seen[grades.baseline]


def _has_secret(grades: Grades) -> bool:
    """A mask in a log changes no grade. One in a call or a reply withholds even the plan's."""
    ungraded = [trial for trial in grades.trials if trial.counted and trial.correct is None]
    return any(trial.masked and trial.plan_followed is None for trial in ungraded)


def _faults(grades: Grades) -> Iterator[str]:
    if grades.stopped:
        yield grades.stopped
    yield from map(str, grades.damaged)
    counted = [trial for trial in grades.trials if trial.counted]
    yield from dict.fromkeys(trial.fault for trial in counted if trial.correct is None)
    baseline = [trial for trial in counted if trial.arm == grades.baseline]
    if grades.changes is None:
        yield "the two sides could not be compared"
    elif baseline and grades.changes.catalog is None and not any(t.correct for t in baseline):
        yield f"the base failed: {baseline[0].fault}"
