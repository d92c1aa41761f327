"""Budgets. Each request is charged to the study's account on disk before it is sent.

So a budget holds across restarts and parallel jobs, and a request that was cut off stays charged.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.files import lock
from assay.base.paths import RECEIPTS
from assay.measure.models.prices import Pricing
from assay.measure.receipts.format import Response, Status, Usage
from assay.spec.study import Allowance, Budget

BYTES_PER_TOKEN = 4


class OverBudget(AssayError):
    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Spent:
    tokens: int = 0
    dollars: float = 0

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(self.tokens + other.tokens, self.dollars + other.dollars)

    def __sub__(self, other: "Spent") -> "Spent":
        return Spent(self.tokens - other.tokens, self.dollars - other.dollars)

    def reaches(self, allowed: Allowance) -> bool:
        if allowed.tokens and self.tokens >= allowed.tokens:
            return True
        return bool(allowed.dollars and self.dollars >= allowed.dollars)


@dataclass(frozen=True)
class Reservation:
    request_bytes: int
    model: str | None
    estimate: Spent


def account(root: Path, study: str) -> Path:
    return root / RECEIPTS / study / "spending.jsonl"


def balance(path: Path) -> Spent:
    total = Spent()
    if not path.exists():
        return total
    for line in path.read_text().splitlines():
        with suppress(ValueError):  # a line that a kill cut short was never acted on
            total += Spent(*json.loads(line))
    return total


class TrialBudget:
    """One trial's spending."""

    def __init__(self, root: Path, study: str, budget: Budget, pricing: Pricing) -> None:
        self._account = account(root, study)
        self._budget = budget
        self._pricing = pricing
        self._spent = Spent()
        self._last_bytes = 0
        self._last_usage: Usage | None = None

    def check_price(self, model: str | None = None) -> None:
        """A budget in dollars cannot be kept without one."""
        in_dollars = self._budget.trial.dollars or self._budget.study.dollars
        if in_dollars and not self._pricing.knows(model):
            advice = f"{self._pricing.advice(model)} Or give the budget in tokens."
            raise OverBudget(Status.PRICE_UNKNOWN, advice)

    def check(self, more: Spent) -> None:
        if (self._spent + more).reaches(self._budget.trial):
            raise OverBudget(Status.OVER_BUDGET, "The next request would pass budget.trial.")
        if (balance(self._account) + more).reaches(self._budget.study):
            raise OverBudget(
                Status.BUDGET_SPENT, "The study's budget is spent. Raise budget.study to go on."
            )

    def reserve(self, request_bytes: int, model: str | None = None) -> Reservation:
        """Estimates a request from the one before. A first one needs only some budget left."""
        self.check_price(model)
        last = self._last_usage or Usage()
        tokens = max(0, last.input + (request_bytes - self._last_bytes) // BYTES_PER_TOKEN)
        estimate = self._cost(Usage(input=tokens, cached=min(tokens, last.cached)), model)
        with lock(self._account.with_suffix(".lock")):
            self.check(estimate if self._last_usage else Spent())
            self._charge(estimate)
        return Reservation(request_bytes, model, estimate)

    def settle(self, reservation: Reservation, response: Response) -> None:
        """Replaces the estimate by the real cost, if that is known."""
        refused = response.http_status not in (None, 200)
        if response.usage or refused:
            self._last_bytes = reservation.request_bytes
            self._last_usage = response.usage or Usage()
            model = response.model if self._pricing.knows(response.model) else None
            cost = self._cost(self._last_usage, model or reservation.model)
            with lock(self._account.with_suffix(".lock")):
                self._charge(cost - reservation.estimate)

    def _cost(self, usage: Usage, model: str | None) -> Spent:
        return Spent(usage.input + usage.output, self._pricing.of(usage, model) or 0)

    def _charge(self, amount: Spent) -> None:
        with self._account.open("a") as file:
            file.write("\n" + json.dumps([amount.tokens, amount.dollars]))
            file.flush()
            os.fsync(file.fileno())
        self._spent += amount
