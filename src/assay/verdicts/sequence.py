"""An interval for a mean that stays valid however often it is read as values are added."""

import math
from collections.abc import Sequence

ALPHA = 0.05
MIN_VALUES = 5  # with fewer, the 95% sequence is unbounded


def t_sequence(values: Sequence[float], alpha: float = ALPHA) -> tuple[float, float] | None:
    """The t confidence sequence of Wang and Ramdas (arXiv 2310.03722), with c = 1.

    It holds every mean whose Gaussian-mixture likelihood ratio is still below 1 / alpha.
    None while it is unbounded.
    """
    n = len(values)
    if n < MIN_VALUES:
        return None
    mean = math.fsum(values) / n
    if max(values) - min(values) < 1e-12:
        return mean, mean
    variance = math.fsum((value - mean) ** 2 for value in values) / n
    shrink = (alpha**2 / (n + 1)) ** (1 / n)
    if shrink * (n + 1) <= 1:
        return None
    radius = math.sqrt(variance * (n + 1) * (1 - shrink) / (shrink * (n + 1) - 1))
    return mean - radius, mean + radius
