"""How long a trial took, and what its server's processes used."""

import statistics

from assay.cost.measurement import Measurement, Unknown, Value, measured
from assay.measure.receipts.format import Figure, Receipt


def time_metrics(receipt: Receipt) -> list[Measurement]:
    def span(seconds: float | None) -> Value:
        if seconds is None:
            return Unknown(f"this phase never finished: the trial ended as {receipt.status}")
        return seconds

    times = receipt.times
    found = measured(
        seconds=span(times.total),
        startup_seconds=span(times.startup),
        catalog_seconds=span(times.catalog),
        call_seconds=span(times.calls),
    )
    if times.warm:
        found += measured(warm_seconds=statistics.median(times.warm))
    if times.bare:
        found += measured(bare_seconds=times.bare)
    return found


def resource_metrics(receipt: Receipt) -> list[Measurement]:
    used = receipt.resources
    if used is None:
        unread = Unknown(f"no counters were read: the trial ended as {receipt.status}")
        return measured(cpu_seconds=unread, peak_bytes=unread)
    return measured(
        cpu_seconds=_value_of(used.cpu_seconds, float), peak_bytes=_value_of(used.peak_bytes, int)
    )


def resource_methods(receipt: Receipt) -> dict[str, str]:
    """Returns how each resource metric was taken."""
    used = receipt.resources
    if used is None:
        return {}
    return {"cpu_seconds": used.cpu_seconds.method, "peak_bytes": used.peak_bytes.method}


def _value_of(figure: Figure, kind: type[int] | type[float]) -> Value:
    if figure.value is None:
        return Unknown(str(figure.reason))
    return kind(figure.value)
