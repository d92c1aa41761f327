"""Replays the cases on both sides, by calling the stages of a study in this process."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from assay.base.errors import warn
from assay.base.files import digest_json, write
from assay.base.paths import RECEIPTS, RESULTS, SUMMARY, TICKS, TRIALS
from assay.engine import stages
from assay.engine.diff.live import rebind
from assay.engine.diff.repeats import Case, unclear_costs
from assay.engine.workflow.cluster import check_links
from assay.engine.workflow.forecast import forecasts
from assay.engine.workflow.preflight import warnings
from assay.engine.workflow.progress import Display
from assay.judge.findings import Finding
from assay.judge.grades.format import Grades
from assay.judge.verdicts.suite import SuiteVerdicts, compare_suite
from assay.measure.trials.fingerprint import CommonParts, declared_parts
from assay.measure.trials.pairs import PairRunner
from assay.measure.trials.shared import Shared
from assay.prepare.runtimes.runtime import Runtime
from assay.report.run.summary import summarise
from assay.report.run.table import trials_csv
from assay.spec.calls import Calls, folder_names
from assay.spec.diff_settings import DiffSettings
from assay.spec.load import load

LAST_RUN = RECEIPTS / "last-run"  # the key of the run that left the receipts, once it has ended
WOBBLE = 1.0  # counts that move by no more than this share are judged by their extremes


@dataclass(frozen=True)
class Replay:
    grades: dict[str, Grades]
    """By the name of the case, as typed."""
    verdicts: SuiteVerdicts
    rewritten: dict[str, Calls]
    """The cases that must run again, with arguments from their live replies."""

    def save(self, root: Path, findings: Sequence[Finding]) -> None:
        """Leaves the figures where a study has them."""
        grades = list(self.grades.values())
        summary = summarise(grades, [self.verdicts])
        summary.model_copy(update={"findings": list(findings)}).write(root / SUMMARY)
        write(root / TRIALS, trials_csv(grades, self.verdicts.comparisons))


def key_of(root: Path, runtimes: Mapping[str, Runtime], settings: DiffSettings) -> str:
    """Returns a digest of the builds, cases, fixtures and settings of the workspace."""
    common = CommonParts()
    cases = {each.names.case: declared_parts(each, common) for each in load(root).cohorts()}
    builds = {arm: runtime.fingerprint for arm, runtime in runtimes.items()}
    # What is allowed shows in the cases.
    return digest_json([builds, cases, settings.model_dump(mode="json", exclude={"allow"})])


def clear(root: Path, unless_key: str | None) -> None:
    """Removes the last run's replays. The data behind a server may have changed since."""
    last, receipts = root / LAST_RUN, root / RECEIPTS
    is_kept = last.exists() and last.read_text() == unless_key
    last.unlink(missing_ok=True)
    if receipts.exists() and not is_kept:
        for each in receipts.iterdir():
            (shutil.rmtree if each.is_dir() else Path.unlink)(each)


def replay(
    root: Path,
    cases: Mapping[str, Calls],
    runtimes: Mapping[str, Runtime],
    after_trial: Callable[[str], None],
    max_regression: float,
) -> Replay:
    """A case that this run has replayed as it stands is not replayed again."""
    shutil.rmtree(root / RESULTS, ignore_errors=True)  # older ones must not pass for this run's
    workspace = load(root)
    suite = workspace.cohorts()
    check_links(root)
    for warning in warnings(workspace, suite):
        warn(warning)
    write(root / TICKS, "")
    typed = {safe: name for name, safe in folder_names(cases).items()}
    ran: dict[str, Case] = {}
    rewritten: dict[str, Calls] = {}
    with ExitStack() as held:
        held.enter_context(closing(Display(root, forecasts(suite))))
        shared = held.enter_context(Shared(after_trial))
        for cohort in suite:
            name = typed.get(cohort.names.case, cohort.names.case)
            runner = held.enter_context(PairRunner(cohort, dict(runtimes), shared))
            ran[name] = case = Case(cohort, runner, stages.find_facts(cohort))
            if name in cases:
                rewritten |= rebind(root, {name: cases[name]}, {name: case.grades})
            if name not in rewritten:
                case.settle()
        grades = {name: case.grades for name, case in ran.items()}
        for name in [] if rewritten else unclear_costs(grades, max_regression):
            # What other cases wrote meanwhile could make a steady difference look like noise.
            if not ran[name].differs:
                ran[name].repeat_in_full()
                grades[name] = ran[name].grades
    return Replay(grades, compare_suite(suite, list(grades.values()), WOBBLE), rewritten)
