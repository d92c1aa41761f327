"""How a session ends: the first fault wins, and stops the task."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NoReturn

import anyio

from assay.base.secrets import Secrets, masked_start
from assay.measure.receipts.format import Status
from assay.spec.plans.interpreter import TooManyPages
from assay.spec.plans.templates import TemplateError

MAX_DETAIL_CHARACTERS = 1000


class Outcome:
    def __init__(self, secrets: Secrets, limit_seconds: float) -> None:
        self.status = Status.COMPLETED
        self.detail = ""
        self.task = anyio.CancelScope()
        self.limit_seconds = limit_seconds
        self.started: float | None = None  # on the monotonic clock
        self.seconds: float | None = None  # how long the task took
        self._secrets = secrets
        self.discounted = 0.0
        self._paused = 0.0
        self._paused_until = 0.0
        self._closers: list[Callable[[], None]] = []

    @property
    def failed(self) -> bool:
        return self.status != Status.COMPLETED

    def start_clock(self, at: float) -> None:
        if self.started is None:
            self.started = at
            elapsed = time.monotonic() - at
            self.task.deadline = anyio.current_time() + self.limit_seconds - elapsed

    def now(self) -> float:
        if self.started is None:
            return 0.0
        return round(max(time.monotonic(), self._paused_until) - self._paused - self.started, 6)

    def discount(self, seconds: float) -> None:
        """Leaves time that was no part of the task out of its duration."""
        self.discounted += seconds

    async def wait_outside_task(self, seconds: float) -> None:
        """Stops the clock and the time limit while it waits, as for a rate limit."""
        until = time.monotonic() + seconds
        added = max(0.0, until - max(time.monotonic(), self._paused_until))  # waits can overlap
        self._paused_until = max(until, self._paused_until)
        self._paused += added
        self.task.deadline += added
        await anyio.sleep(seconds)

    def stop_clock(self) -> None:
        if self.seconds is None and self.started is not None:
            self.seconds = round(self.now() - self.discounted, 6)

    def fail(self, status: Status, detail: str) -> None:
        if not self.failed:
            self.status = status
            self.detail = self.fit_to_keep(detail)
        self.task.cancel()

    def fit_to_keep(self, detail: str) -> str:
        return masked_start(self._secrets.mask_text(detail), MAX_DETAIL_CHARACTERS)

    async def stop(self, status: Status, detail: str) -> NoReturn:
        """Fails from inside the task, and waits to be cancelled."""
        self.fail(status, detail)
        await anyio.sleep_forever()
        raise AssertionError

    @asynccontextmanager
    async def following_plan(self) -> AsyncIterator[None]:
        """Stops the task when its plan cannot go on."""
        try:
            yield
        except TooManyPages as error:
            await self.stop(Status.ENDLESS_PAGES, str(error))
        except TemplateError as error:
            await self.stop(Status.PLAN_FAILED, f"The plan {error}")

    def on_end(self, close: Callable[[], None]) -> None:
        self._closers.append(close)

    def end(self) -> None:
        self.stop_clock()
        for close in self._closers:
            close()
