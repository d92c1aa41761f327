"""One metric's value in one trial, with what is in doubt about it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from assay.spec.metrics import METRICS


@dataclass(frozen=True)
class Unknown:
    """Stands for a metric's value, and says why there is none."""

    reason: str


Value = int | float | Unknown


@dataclass(frozen=True)
class Measurement:
    metric: str
    value: Value
    lower_bound: str | None = None
    """Why the value may be too low."""

    def __post_init__(self) -> None:
        _check_name(self.metric)

    @property
    def number(self) -> int | float | None:
        return None if isinstance(self.value, Unknown) else self.value


def measured(**values: Value) -> list[Measurement]:
    """Returns a measurement for each keyword, which must name a metric."""
    return [Measurement(metric, value) for metric, value in values.items()]


def as_lower_bounds(
    measurements: list[Measurement], metrics: Collection[str], reason: str
) -> list[Measurement]:
    """Returns the measurements, with those of `metrics` marked as perhaps too low."""
    for metric in metrics:
        _check_name(metric)
    return [
        replace(measurement, lower_bound=reason) if measurement.metric in metrics else measurement
        for measurement in measurements
    ]


def _check_name(metric: str) -> None:
    if metric not in METRICS:
        raise ValueError(f"{metric!r} is not in the table of metrics")
