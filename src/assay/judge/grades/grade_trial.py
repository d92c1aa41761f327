"""The grades of one trial: the assessment of what it said, and what only its receipt tells."""

from assay.cost.measurement import Unknown
from assay.cost.processes import resource_methods
from assay.cost.usage import usage_mismatch
from assay.judge.grades.assessment import Assessment
from assay.judge.grades.format import ANSWER_GRADES, Grade, GradedTrial
from assay.judge.grades.resources import grade_resources
from assay.measure.receipts.format import Receipt
from assay.replies.difference import show
from assay.spec.config import Limits

STDERR_CHARACTERS = 1_200


def graded_trial(
    receipt: Receipt, assessment: Assessment, limits: Limits, path: str, digests: dict[str, str]
) -> GradedTrial:
    """`path` is the trial's folder, and `digests` are those of the facts and the grader."""
    measured = assessment.measured
    metrics = {}
    unknown = {}
    lower_bounds = {}
    for measurement in measured.measurements(receipt):
        metrics[measurement.metric] = measurement.number
        if isinstance(measurement.value, Unknown):
            unknown[measurement.metric] = measurement.value.reason
        if measurement.lower_bound:
            lower_bounds[measurement.metric] = measurement.lower_bound
    correct = is_correct(assessment.grades)
    return GradedTrial(
        pair=receipt.pair,
        arm=receipt.arm,
        position=receipt.position,
        host=receipt.origin.host,
        started=receipt.origin.started,
        status=receipt.status,
        detail=receipt.detail,
        stderr="" if correct else receipt.stderr.tail[-STDERR_CHARACTERS:],
        counted=receipt.counted,
        contended=receipt.contended,
        masked=receipt.masked,
        correct=correct,
        grades=assessment.grades | {"resources": grade_resources(receipt, limits)},
        metrics=metrics,
        unknown=unknown,
        lower_bounds=lower_bounds,
        methods=resource_methods(receipt),
        answer=show(assessment.answer, 1000),
        timeline=measured.timeline(receipt),
        submitted=measured.submitted,
        duplicate_bytes=assessment.duplicate_bytes,
        split_tokens=assessment.split_tokens,
        quirks=receipt.quirks,
        presentation=receipt.presentation,
        models=sorted({response.model for response in receipt.responses if response.model}),
        usage_mismatch=usage_mismatch(receipt) if measured.pricing else None,
        receipt=path,
        digests={"receipt": receipt.sha256, **digests},
    )


def is_correct(grades: dict[str, Grade]) -> bool | None:
    results = {grade.result for name, grade in grades.items() if name in ANSWER_GRADES}
    if "failed" in results:
        return False
    if "ungraded" in results:
        return None
    return True
