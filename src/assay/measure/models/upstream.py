"""The model of the `agent:` drivers: the configured endpoint, and no other."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import httpx2
from pydantic_core import from_json

from assay.base.secrets import Secrets
from assay.base.secrets.declared import secrets_in
from assay.base.variables import expand, value_of
from assay.measure.models.apis.api import Api
from assay.measure.models.budget import OverBudget, TrialBudget
from assay.measure.models.faults import Fault, error_in, fault_of
from assay.measure.models.proxy import MAX_REQUEST_BYTES, HttpRequest, HttpResponse, Responder
from assay.measure.protocol.framing import Events
from assay.measure.protocol.network import Patience, http_client, retry_after, setup_fault
from assay.measure.protocol.session import Session
from assay.measure.receipts.format import TRANSIENT, Response, Status
from assay.spec.config import Agent

# These describe one hop. All other headers pass, in both directions.
NOT_PASSED = {
    *("host", "connection", "keep-alive", "upgrade", "transfer-encoding"),
    *("content-length", "content-encoding", "accept-encoding"),
}
# Events that say nothing yet. Until another comes, the request can still be sent again.
OPENING = {"message_start", "ping", "response.created", "response.queued", "response.in_progress"}


class Failed(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Upstream(Responder):
    def __init__(self, api: Api, agent: Agent, budget: TrialBudget, session: Session) -> None:
        self.responses: list[Response] = []
        self._api = api
        self._budget = budget
        self._journal = session.journal
        self._outcome = session.outcome
        self._secrets = session.secrets
        self._endpoint = httpx2.URL(agent.endpoint or api.endpoint)
        key = value_of(agent.key_variable)
        self._headers = _own_headers(api, agent, key)
        # The client must not learn these. Masking more would change the model's calls.
        self._keys = Secrets()
        for secrets in (self._keys, session.secrets):
            # With no name, a short word is no secret: it is the placeholder of a local model.
            secrets.add(agent.key_variable, *secrets_in("", key, is_declared=True))
            secrets.learn([*agent.headers.items(), ("endpoint", agent.endpoint or "")], ())
        self._has_begun = False  # whether the response under way has got past its opening

    @asynccontextmanager
    async def respond(self, request: HttpRequest) -> AsyncIterator[HttpResponse]:
        try:
            if request.number is None:  # a count of tokens is free
                async with self._post(request) as answer:
                    body = self._keys.mask(await answer.aread())
                    yield HttpResponse(answer.status_code, self._passed_back(answer), body)
            else:
                async with self._paid_for(request, request.number) as response:
                    yield response
        except OverBudget as error:
            await self._outcome.stop(error.status, str(error))
        except Failed as failed:
            await self._outcome.stop(failed.fault.status, failed.fault.said)

    @asynccontextmanager
    async def _paid_for(self, request: HttpRequest, number: int) -> AsyncIterator[HttpResponse]:
        """Sends a request until the provider takes it. The client sees only that answer."""
        reservation = self._budget.reserve(len(request.body), request.model)
        patience = Patience()
        try:
            while True:
                response = Response(request=number)
                self._has_begun = False
                try:
                    async with self._post(request) as answer:
                        body = await self._once_begun(answer, response)
                        yield HttpResponse(200, self._passed_back(answer), body)
                    return
                except Failed as failed:
                    await self._wait_or_raise(failed, patience, response)
        finally:
            self.responses.append(response)
            self._enter(response)
            self._budget.settle(reservation, response)

    async def _wait_or_raise(self, failed: Failed, patience: Patience, response: Response) -> None:
        was_turned_away = response.http_status is not None and not self._has_begun
        if failed.fault.status not in TRANSIENT or not was_turned_away:
            raise failed
        wait = patience.next_wait(failed.fault.wait)
        if wait is None:
            raise failed
        await self._outcome.wait_outside_task(wait)

    @asynccontextmanager
    async def _post(self, request: HttpRequest) -> AsyncIterator[httpx2.Response]:
        dropped = {*NOT_PASSED, self._api.key_header}
        headers = {name: value for name, value in request.headers.items() if name not in dropped}
        url = address(self._endpoint, request.target)
        try:
            async with (
                http_client(url) as client,
                client.stream(
                    "POST", url, headers=headers | self._headers, content=request.body
                ) as answer,
            ):
                yield answer
        except httpx2.HTTPError as error:
            if named := setup_fault(error):
                raise Failed(Fault(Status.ENDPOINT_UNREACHABLE, named)) from None
            said = f"The endpoint failed: {type(error).__name__}."
            raise Failed(Fault(Status.PROVIDER_OUTAGE, said)) from None

    async def _once_begun(
        self, answer: httpx2.Response, response: Response
    ) -> AsyncIterator[bytes]:
        """Returns the body, once it is known not to open with an error."""
        code = response.http_status = answer.status_code
        if code != 200:
            said = self._secrets.mask(await answer.aread()).decode(errors="replace")
            raise Failed(fault_of(code, said, retry_after(answer.headers)))
        chunks = self._watch(answer, response)
        held = b""
        while not self._has_begun:
            held += await anext(chunks)

        async def body() -> AsyncIterator[bytes]:
            yield held
            async for chunk in chunks:
                yield chunk

        return body()

    async def _watch(self, answer: httpx2.Response, response: Response) -> AsyncIterator[bytes]:
        """Usage is entered before the client sees it, so a trial that is cut short keeps it."""
        if "event-stream" in answer.headers.get("content-type", ""):
            events = Events(MAX_REQUEST_BYTES)
            async for chunk in answer.aiter_bytes():
                for event in events.feed(chunk):
                    self._observe(response, event.data)
                yield self._keys.mask(chunk)
            self._observe(response, events.take().data)  # the last may lack its blank line
            yield b""
        else:
            body = await answer.aread()
            self._observe(response, body)
            yield self._keys.mask(body)
        if not response.complete:
            raise Failed(Fault(Status.PROVIDER_OUTAGE, "The model's response broke off."))

    def _observe(self, response: Response, data: bytes | None) -> None:
        if not data:
            return
        usage_before = response.usage
        error = refusal = None
        with suppress(ValueError, AttributeError, TypeError, KeyError):  # such as "[DONE]"
            event = from_json(data)
            error = error_in(event)
            refusal = self._api.observe(response, event)
            if not error and event.get("type") not in OPENING:
                self._has_begun = True
        if response.usage != usage_before:
            self._enter(response)
        if error:
            raise Failed(fault_of(200, self._secrets.mask(data).decode(errors="replace")))
        if refusal:
            raise Failed(Fault(Status.MODEL_REFUSED, f"The model was stopped: {refusal}."))

    def _passed_back(self, answer: httpx2.Response) -> list[tuple[bytes, bytes]]:
        return [
            (name, self._keys.mask(value))
            for name, value in answer.headers.raw
            if name.decode("latin-1").lower() not in NOT_PASSED
        ]

    def _enter(self, response: Response) -> None:
        response.at = self._outcome.now()
        self._journal.append(response)


def address(endpoint: httpx2.URL, target: str) -> httpx2.URL:
    """Joins an endpoint and a client's request, with the queries of both."""
    asked = httpx2.URL(target)
    _, version, route = asked.path.split("/", 2)
    base = endpoint.path.rstrip("/")
    method = f"/{route.partition('/')[0]}"
    if base.endswith(method):  # a whole address, which Azure gives without a version
        path = f"{base.removesuffix(method)}/{route}"
    else:
        path = f"{re.sub(r'/v1(beta)?$', '', base)}/{version}/{route}"
    query = b"&".join(filter(None, (asked.query, endpoint.query)))
    return endpoint.copy_with(path=path, query=query or None)


def _own_headers(api: Api, agent: Agent, key: str) -> dict[str, str]:
    name = (agent.key_header or api.key_header).lower()
    declared = {header.lower(): expand(value) for header, value in agent.headers.items()}
    return {name: api.shown(key, name)} | declared
