"""An interval for the loss of accuracy, valid however often it is read as pairs are added.

A pair scores 1 if only the candidate failed, -1 if only the baseline did, and 0 otherwise. To test
a mean, we bet against it with a fixed spread of stakes, up and down. If the mean is true the wealth
is a martingale, and by Ville's inequality reaches 1 / alpha with probability at most alpha.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

STAKES = [(n + 0.5) / 10 for n in range(10)]  # as shares of the largest bet that cannot ruin


@dataclass(frozen=True)
class Tally:
    worse: int
    better: int
    alike: int

    @property
    def loss(self) -> float:
        return (self.worse - self.better) / (self.worse + self.better + self.alike)

    def times(self, factor: float) -> "Tally":
        return Tally(*(round(count * factor) for count in (self.worse, self.better, self.alike)))


@lru_cache(maxsize=100_000)
def rules_out(tally: Tally, loss: float, alpha: float) -> bool:
    scores = ((1, tally.worse), (-1, tally.better), (0, tally.alike))
    bets = [stake / (1 + loss) for stake in STAKES] + [-stake / (1 - loss) for stake in STAKES]
    logs = (sum(n * math.log1p(bet * (score - loss)) for score, n in scores) for bet in bets)
    return sum(math.exp(min(log, 100)) for log in logs) / len(bets) >= 1 / alpha


def loss_interval(tally: Tally, alpha: float) -> tuple[float, float]:
    """Wealth is convex in the mean, so each end is found by bisection."""

    def end(outside: float) -> float:
        inside = tally.loss
        while abs(outside - inside) > 1e-6:
            middle = (inside + outside) / 2
            inside, outside = (
                (inside, middle) if rules_out(tally, middle, alpha) else (middle, outside)
            )
        return round(outside, 5)

    return end(-1), end(1)
