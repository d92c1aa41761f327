"""Withholds the counts and grades that would otherwise be taken from asterisks."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from assay.base.secrets import Place
from assay.cost.measurement import Measurement, Unknown
from assay.judge.grades.assessment import Assessment
from assay.judge.grades.format import Grade
from assay.measure.receipts import version_1
from assay.measure.receipts.format import Receipt, Status
from assay.spec.config import Agent, Server

# The places that are counted or graded, as a sentence names them.
MEASURED: dict[Place, str] = {
    "reply": "a reply or the catalog",
    "request": "a call",
    "model_request": "a request to the model",
    "final_message": "the final message",
    "state": "the kept state",
}
# These come from the frames' own fields, and not from their text.
UNAFFECTED = ("calls", "reply_bytes")


def unless_masked(
    assessment: Assessment,
    servers: Iterable[Server],
    agent: Agent | None,
    folder: Path,
    receipt: Receipt,
) -> Assessment:
    """Returns the assessment, less all that a masked secret may have changed."""
    if not receipt.masked:
        return assessment
    masked_in = receipt.masked_in or version_1.masked_in(servers, agent, folder, receipt)
    places = [place for place in MEASURED if place in masked_in]
    if not places:
        return assessment
    names = sorted({name for place in places for name in masked_in[place]})
    what = f"the value of {' or '.join(names) or 'a secret'} was"
    if receipt.masked_in and len(names) > 1:
        what = f"the values of {' and '.join(names)} were"
    reason = f"{what} masked in {MEASURED[places[0]]}"

    grades = dict.fromkeys(assessment.grades, Grade(result="ungraded", reason=reason))
    if receipt.status != Status.COMPLETED:  # that was decided before anything was masked
        grades["facts"] = assessment.grades["facts"]
    counts = [
        count if count.metric in UNAFFECTED else Measurement(count.metric, Unknown(reason))
        for count in assessment.measured.counts
    ]
    return replace(
        assessment,
        grades=grades,
        measured=replace(assessment.measured, counts=counts, submitted=[], calls=[], clipped=False),
        warnings=[f"{reason}, so tokens and grades are unknown. {_next_step(agent, names)}"],
        duplicate_bytes=0,
    )


def _next_step(agent: Agent | None, names: list[str]) -> str:
    if agent and names == [agent.key_variable]:
        return "If that key is a placeholder, give it a value that is no ordinary word"
    return (
        "If it is no secret, list it in `not_secret` of each server that uses it. "
        "If it is one, keep it out of what the server says"
    )
