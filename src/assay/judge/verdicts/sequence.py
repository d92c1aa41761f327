"""An interval for a mean that stays valid however often it is read as values are added."""

import math
from collections.abc import Sequence

from assay.spec.metrics import FEWEST_PAIRS

ALPHA = 0.05
MAX_LOG = 50  # an interval that reaches past this is as good as unbounded


def t_sequence(logs: Sequence[float], alpha: float = ALPHA) -> tuple[float, float] | None:
    """Returns the t confidence sequence of Wang and Ramdas (arXiv 2310.03722), with c = 1.

    It holds every mean whose Gaussian-mixture likelihood ratio is still below 1 / alpha.
    The result is None while it is unbounded.
    """
    if not logs:
        return None
    n = len(logs)
    mean = math.fsum(logs) / n
    variance = math.fsum((log - mean) ** 2 for log in logs) / n
    radius = t_radius(n, variance, alpha)
    return (mean - radius, mean + radius) if abs(mean) + radius < MAX_LOG else None


def t_radius(n: int, variance: float, alpha: float) -> float:
    if n < FEWEST_PAIRS:
        return math.inf
    if variance < 1e-24:  # all equal, but for rounding
        return 0
    shrink = (alpha**2 / (n + 1)) ** (1 / n)
    room = shrink * (n + 1) - 1
    return math.sqrt(variance * (n + 1) * (1 - shrink) / room) if room > 0 else math.inf
