"""The resources grade: did the trial provably stay within its limits?"""

from assay.grades.format import Grade, judge
from assay.receipts.format import Receipt, Status
from assay.workspace.config import Limits

UNENFORCED = "the host could not enforce"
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
    if (used := receipt.resources) is None:
        return Grade(result="unverified", reason="no counters were read")
    # A spike can pass between two samples, and a limit that is not enforced can be passed at will.
    peaks = {
        "memory_bytes": used.peak_bytes,
        "stop_bytes": used.peak_bytes,
        "tasks": used.peak_tasks,
    }
    for name, peak in peaks.items():
        limit, hard = getattr(limits, name), name != "stop_bytes" and name not in used.unenforced
        if limit and not hard and peak.value and peak.value > limit:
            return judge(f"its peak of {peak.value:,.0f} is past limits.{name}")
    if used.unenforced:
        return Grade(
            result="unverified", reason=f"{UNENFORCED} limits.{', limits.'.join(used.unenforced)}"
        )
    for name in ("cpu_seconds", "peak_bytes"):
        if (figure := getattr(used, name)).state != "final":
            return Grade(
                result="unverified", reason=figure.reason or f"{name} is {figure.state}, not final"
            )
    return judge(None)
