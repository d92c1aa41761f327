"""The resources grade: did the trial provably stay within its limits?"""

from assay.judge.grades.format import Grade, judge
from assay.measure.receipts.format import Receipt, Status
from assay.spec.config import Limits

BREACHES = (
    Status.TIMED_OUT,
    Status.HUNG_AT_START,
    Status.OUT_OF_MEMORY,
    Status.OUT_OF_TASKS,
    Status.STOPPED_EARLY,
)


def grade_resources(receipt: Receipt, limits: Limits) -> Grade:
    if receipt.status in BREACHES:
        return judge(receipt.detail)
    used = receipt.resources
    if used is None:
        return Grade(result="unverified", reason="no counters were read")
    # A spike can pass between two samples, and a limit that is not enforced can be passed at will.
    peaks = {
        "memory_bytes": used.peak_bytes,
        "stop_bytes": used.peak_bytes,
        "tasks": used.peak_tasks,
    }
    for name, peak in peaks.items():
        limit = getattr(limits, name)
        enforced = name != "stop_bytes" and name not in used.unenforced
        if limit and not enforced and peak.value and peak.value > limit:
            return judge(f"its peak of {peak.value:,.0f} is past limits.{name}")
    if used.unenforced:
        names = ", ".join(f"limits.{name}" for name in used.unenforced)
        return Grade(result="unverified", reason=f"the host could not enforce {names}")
    for name, figure in {"cpu_seconds": used.cpu_seconds, "peak_bytes": used.peak_bytes}.items():
        if figure.state != "final":
            reason = figure.reason or f"{name} is {figure.state}, not final"
            return Grade(result="unverified", reason=reason)
    return judge(None)
