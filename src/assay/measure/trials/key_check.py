"""Proves an agent's key, model and price with one tiny paid request."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from assay.base.errors import AssayError
from assay.measure.clients import adapter_of, pricing_of
from assay.measure.drivers.callers import budget_of
from assay.measure.drivers.cli import CliCaller, cli_folders
from assay.measure.models.proxy import HttpRequest, HttpResponse
from assay.measure.models.upstream import Upstream
from assay.measure.protocol.session import Session
from assay.measure.receipts.format import MISCONFIGURED, Status
from assay.measure.supervisor.supervisor import Supervisor
from assay.measure.trials.lone_session import LoneSession, prepare
from assay.spec.cohort import Cohort

PROMPT = "Say OK."


class TinyUpstream(Upstream):
    """Cuts the CLI's first request to a few tokens, and ends the session after it.

    So the model's name, the headers and the settings are those of a trial.
    """

    @asynccontextmanager
    async def respond(self, request: HttpRequest) -> AsyncIterator[HttpResponse]:
        if request.number is None or (request.input and request.input.is_aside):
            yield HttpResponse.not_found()
            return
        body = json.dumps(self._api.tiny(json.loads(request.body), PROMPT)).encode()
        async with super().respond(replace(request, body=body)) as response:
            assert not isinstance(response.body, bytes)
            async for _ in response.body:
                pass
        await self._outcome.stop(Status.INTERRUPTED, "")


@dataclass
class KeyCheck:
    cohort: Cohort
    scratch: str
    supervisor: Supervisor

    async def drive(self, session: Session) -> None:
        cohort, agent = self.cohort, self.cohort.driver.agent
        assert agent
        adapter = adapter_of(cohort.driver)
        self.upstream = TinyUpstream(adapter.api, agent, budget_of(cohort), session)
        self._caller = CliCaller(
            cohort.root, agent, adapter, self.upstream, PROMPT, self.scratch, self.supervisor
        )
        await self._caller.drive(session)

    async def end(self, session: Session) -> None:
        await self._caller.end(session)


def check_key(cohort: Cohort) -> tuple[str, float | None]:
    """Returns the model that answered, and what the request cost, if that has a price."""
    assert cohort.driver.client
    cli_folders(cohort.root, cohort.driver.client)
    arm = cohort.names.baseline
    server = cohort.servers[arm]
    runtime, _ = prepare(cohort.root, cohort.study.arms[arm].server, server, [cohort])
    lone = LoneSession(cohort.root, server, runtime, cohort)
    with Supervisor() as supervisor:
        check = KeyCheck(cohort, lone.scratch, supervisor)
        outcome = lone.run(check).outcome
    if outcome.status != Status.INTERRUPTED:
        advice = MISCONFIGURED.get(outcome.status, "")
        told = f"{cohort.driver.name} failed ({outcome.status}). {outcome.detail} {advice}"
        raise AssayError(told.strip())
    [response] = check.upstream.responses
    if response.usage is None:
        raise AssayError(f"The endpoint of {cohort.driver.name} answers, but reports no usage.")
    pricing = pricing_of(cohort.driver, cohort.prices)
    return response.model or pricing.model, pricing.of(response.usage, response.model)
