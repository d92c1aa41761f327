"""Grades the receipts of a cohort."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from assay.errors import AssayError
from assay.files import digest, digest_json
from assay.grades.answer import missing_limitation, wrong_fact
from assay.grades.citations import bad_citation
from assay.grades.difference import difference, show
from assay.grades.format import ANSWER_GRADES, Grade, GradedTrial, Grades, judge
from assay.grades.measure import Measured, Unknown, content_metrics, process_metrics
from assay.grades.plan import replay
from assay.grades.resources import UNENFORCED, grade_resources
from assay.grades.schemas import INACTIVE, schema_problems
from assay.model import Json
from assay.receipts import store
from assay.receipts.format import SCRATCH, Receipt, Status
from assay.receipts.ledger import Entry, Ledger
from assay.receipts.transcript import Transcript
from assay.replies import Reply
from assay.templates import TemplateError, render
from assay.workspace.cohort import Cohort
from assay.workspace.grading import LIMITATIONS


@dataclass(frozen=True)
class Reading:
    """What the grader makes of all that was said in a trial."""

    grades: dict[str, Grade]
    metrics: Measured
    agreed: Json  # the claims that the other arm must share
    warnings: list[str]
    calls: str  # the digest of the calls and their results


class Grader:
    def __init__(self, cohort: Cohort, facts: Json, code: str) -> None:
        """`code` is the digest of the grading code and settings."""
        self.cohort, self.facts = cohort, facts
        self.digests = {"facts": digest_json(facts), "grader": code}
        self._readings: dict[str, Reading] = {}
        self._graded: dict[str, tuple[GradedTrial, Reading]] = {}

    def grade(self, ledger: Ledger) -> Grades:
        pairs: dict[int, dict[str, tuple[GradedTrial, Reading]]] = {}
        damaged = []
        for entry in ledger.receipts:
            try:
                trial, reading = self._grade_entry(entry)
            except store.Damaged as error:
                damaged.append(f"{entry.path}/{store.RECEIPT}: {error}")
            else:
                pairs.setdefault(trial.pair, {})[trial.arm] = trial, reading
        names, alike = self.cohort.names, []
        warnings: dict[str, None] = {}
        for pair in pairs.values():
            for arm, (trial, reading) in pair.items():
                if (resources := trial.grades["resources"]).reason.startswith(UNENFORCED):
                    warnings[f"Resources are unverified: {resources.reason}."] = None
                warnings |= dict.fromkeys(f"In {arm}, {text}." for text in reading.warnings)
            if len(pair) == 2:
                (base, first), (candidate, second) = (pair[arm] for arm in names.arms)
                alike.append(first.calls == second.calls)
                problem = difference(first.agreed, second.agreed, "answer")
                if problem and base.correct and candidate.correct:
                    candidate.grades["facts"] = judge(f"it disagrees with the baseline: {problem}")
                    candidate.correct = False
        if alike and all(alike):
            same = f"The calls and replies of {names.candidate} equal those of {names.baseline}"
            warnings[f"{same}, so {INACTIVE}."] = None
        trials = [trial for pair in pairs.values() for trial, _ in pair.values()]
        return Grades(
            **names.model_dump(),
            cohort=ledger.cohort,
            trials=sorted(trials, key=lambda trial: (trial.pair, trial.position)),
            damaged=damaged,
            stopped=ledger.stopped,
            warnings=list(warnings)[:20],
        )

    def _grade_entry(self, entry: Entry) -> tuple[GradedTrial, Reading]:
        if entry.path not in self._graded:
            folder = self.cohort.root / entry.path
            self._graded[entry.path] = self.grade_trial(folder, store.load(folder), entry.path)
        return self._graded[entry.path]

    def grade_trial(self, folder: Path, receipt: Receipt, path: str) -> tuple[GradedTrial, Reading]:
        # A deterministic server says the same in every trial, so it is read once.
        said = [
            it.sha256 or receipt.normalise(it.text or str(it.bytes)) for it in receipt.payloads()
        ]
        key = digest("\0".join([receipt.arm, receipt.status, *said]).encode())
        if key not in self._readings:
            for payload in receipt.payloads():
                store.load_payload(folder, payload)
            self._readings[key] = self._read(Transcript(folder, receipt))
        reading = self._readings[key]
        measured = reading.metrics | process_metrics(receipt)
        results = {grade.result for name, grade in reading.grades.items() if name in ANSWER_GRADES}
        resources = receipt.resources
        trial = GradedTrial(
            **receipt.model_dump(
                include={"pair", "arm", "position", "status", "detail", "counted"}
            ),
            host=receipt.origin.host,
            correct=False if "failed" in results else None if "ungraded" in results else True,
            grades=reading.grades | {"resources": grade_resources(receipt, self.cohort.limits)},
            metrics={k: None if isinstance(it, Unknown) else it for k, it in measured.items()},
            unknown={k: it for k, it in measured.items() if isinstance(it, Unknown)},
            methods={
                "cpu_seconds": resources.cpu_seconds.method,
                "peak_bytes": resources.peak_bytes.method,
            }
            if resources
            else {},
            receipt=path,
            digests={"receipt": receipt.sha256, **self.digests},
        )
        return trial, reading

    def _read(self, transcript: Transcript) -> Reading:
        cohort, receipt, calls = self.cohort, transcript.receipt, transcript.calls
        arm = cohort.study.arms[receipt.arm]
        context, departure = replay(arm.plan, cohort.context(SCRATCH), calls)
        replies = [it.reply for it in calls if it.reply]
        answer: Json = {}
        if not receipt.counted:
            grades = {"facts": Grade(result="ungraded", reason="the trial does not count")}
        elif receipt.status != Status.COMPLETED:
            grades = {"facts": judge(f"the trial ended as {receipt.status}")}
        elif isinstance(given := _scripted_answer(arm.answer, context, replies), str):
            grades = {"facts": judge(given)}
        else:
            answer = given
            grades = self.grade_answer(answer, replies)
        return Reading(
            grades=grades | {"plan": judge(departure)},
            metrics=content_metrics(transcript),
            agreed={name: answer.get(name) for name in cohort.study.grading.agree},
            warnings=list(schema_problems(transcript.tools, calls)),
            calls=digest_json([(vars(it.call), it.reply and it.reply.result) for it in calls]),
        )

    def grade_answer(self, answer: Json, replies: list[Reply]) -> dict[str, Grade]:
        cohort, grading = self.cohort, self.cohort.study.grading
        grades = {"facts": _attempt(lambda: wrong_fact(cohort, self.facts, answer))}
        if rules := grading.citations:
            grades["citations"] = _attempt(lambda: bad_citation(cohort, rules, answer, replies))
        if grading.limitations:
            missing = missing_limitation(grading.limitations, answer.get(LIMITATIONS))
            grades["limitations"] = judge(missing)
        return grades


def _scripted_answer(template: Json | str, context: Json, replies: list[Reply]) -> Json | str:
    """The answer, or why there is none."""
    try:
        answer = render(template, context)
    except TemplateError as error:
        failed = [reply.text for reply in replies if reply.error]
        return f"the answer {error}" + (
            f" (a call failed: {show(failed[-1], 300)})" if failed else ""
        )
    return answer if isinstance(answer, dict) else f"the answer is {show(answer)}, not an object"


def _attempt(find_problem: Callable[[], str | None]) -> Grade:
    """A broken grader says nothing about the answer."""
    try:
        return judge(find_problem())
    except AssayError as error:
        return Grade(result="ungraded", reason=f"the grader is broken: {error}")
