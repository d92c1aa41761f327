"""One trial, from an empty folder to a receipt."""

import errno
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import anyio

from assay.base.errors import AssayError, first_cause
from assay.base.files import digest_file
from assay.base.paths import TICKS
from assay.base.secrets import Secrets
from assay.measure.drivers.callers import caller_for
from assay.measure.protocol.connection import Interceptor
from assay.measure.protocol.interceptors import CatalogView, Reshaping, SetUp
from assay.measure.protocol.session import SERVER_EXITED, Session
from assay.measure.protocol.tolerance import client_limit
from assay.measure.protocol.transport import Endpoint
from assay.measure.receipts.entries import Note, Opening
from assay.measure.receipts.format import (
    NOBODYS_FAULT,
    SCHEMA_VERSION,
    ArtifactDigests,
    Figure,
    Receipt,
    Resources,
    Status,
)
from assay.measure.receipts.journal import TrialJournal, seal
from assay.measure.supervisor.scratch import make_scratch, name_scratch, remove_scratch, work_folder
from assay.measure.supervisor.supervisor import Supervisor
from assay.measure.trials.bare import time_bare
from assay.measure.trials.launch import copy_inputs, endpoint_of, launch_of, secrets_of
from assay.measure.trials.origin import origin
from assay.measure.trials.state import keep_state
from assay.measure.trials.written import written_files
from assay.prepare.corpus.cache import mismatch
from assay.prepare.runtimes.runtime import Runtime
from assay.spec.cohort import Cohort
from assay.spec.plans.interpreter import Plan
from assay.spec.plans.templates import render_text

# A scheduler that ends the whole job may reach the server a moment before it reaches us.
SIGNAL_SECONDS = 0.5
NEVER_READY = (Status.REFUSED_AT_START, Status.SETUP_FAILED)


@dataclass(frozen=True)
class Slot:
    """A trial's place among its cohort's receipts."""

    folder: Path
    fingerprint: str
    pair: int
    position: Literal[1, 2]
    pair_id: str | None = None
    on_begin: Callable[[], None] = lambda: None
    """Called once the trial's folder exists, before its server starts."""


class Stage:
    """What an arm puts between one process of its server and the plans that call it."""

    def __init__(self, cohort: Cohort, arm: str, scratch: str) -> None:
        self._arm_name = arm
        self._arm = cohort.study.arms[arm]
        self._scratch = scratch
        self._steps = steps = cohort.study.setup
        self._set_up = SetUp(lambda: Plan(steps, cohort.context(scratch), until_error=False))
        self._reshaping = Reshaping(self._arm.reshape)

    def interceptors(self) -> list[Interceptor]:
        chain: list[Interceptor] = []
        if self._steps:
            chain.append(self._set_up)
        if self._arm.edits_catalog:
            chain.append(CatalogView(self._arm.view))
        if self._arm.reshape:
            chain.append(self._reshaping)
        return chain

    def plan(self, cohort: Cohort) -> Plan:
        arm = cohort.study.arms[self._arm_name]
        return cohort.plan(
            arm.plan, self._scratch, self._set_up.named, arm.offers, self._reshaping.with_data
        )


class Trial:
    def __init__(
        self,
        cohort: Cohort,
        arm: str,
        runtime: Runtime,
        artifact: Path | None,
        supervisors: list[Supervisor],
        has_started: bool,
    ) -> None:
        """`has_started` says whether this arm's server has ever started in this cohort."""
        self._cohort = cohort
        self._arm_name = arm
        self._arm = cohort.study.arms[arm]
        self._server = cohort.servers[arm]
        self._runtime = runtime
        self._artifact = artifact
        self._supervisor = supervisors[0]
        self._client_supervisor = supervisors[-1]
        self._has_started = has_started
        self._scratch = name_scratch()
        self._context = cohort.context(self._scratch)
        self._secrets: Secrets = secrets_of(cohort.servers.values())  # both arms are masked alike
        self._stage = Stage(cohort, arm, self._scratch)

    def run(self, slot: Slot, touched: Callable[[], list[str]] = list) -> Receipt:
        """`touched` lists the sources and fixtures that were written since they were verified."""
        cohort = self._cohort
        endpoint = endpoint_of(
            cohort.root, self._server, self._runtime, self._scratch, self._context, self._secrets
        )
        opening = opening_of(
            cohort, self._arm_name, self._scratch, slot.fingerprint, slot.pair, slot.position
        )
        opening.pair_id = slot.pair_id
        journal = TrialJournal(slot.folder, self._secrets, opening, self._supervisor.parents)
        try:
            slot.on_begin()
            anyio.run(self._attempt, endpoint, journal, touched)
        except BaseExceptionGroup as group:  # such as a full disk, met in one of the readers
            raise first_cause(group) from None
        finally:
            remove_scratch(self._scratch)
            journal.close()
        return seal(slot.folder)

    async def _attempt(
        self, endpoint: Endpoint, journal: TrialJournal, touched: Callable[[], list[str]]
    ) -> None:
        cohort = self._cohort
        await self._supervisor.begin(self._scratch, cohort.limits.guard())
        make_scratch(self._scratch)
        copy = copy_inputs(cohort.fixtures, self._artifact, cohort.context(self._scratch))
        copied_at = time.time_ns()
        before = self._verified_digest(copy) if copy else None
        if before:
            journal.note(Note(artifact=ArtifactDigests(before=before)))

        chain = self._stage.interceptors()
        session = Session(endpoint, cohort.limits, self._supervisor, journal, self._secrets, chain)
        new_plan = partial(self._stage.plan, cohort)
        caller = caller_for(
            cohort, self._arm_name, self._scratch, new_plan, session, self._client_supervisor
        )
        resources = await session.run(caller)
        outcome = session.outcome
        if outcome.status in (*SERVER_EXITED, Status.CLIENT_FAILED):
            await anyio.sleep(SIGNAL_SECONDS)

        if written := written_files(self._scratch, copied_at):
            journal.note(Note(written=written))
        if copy and before:
            after = digest_file(copy) if copy.is_file() else None
            journal.note(Note(artifact=ArtifactDigests(before=before, after=after)))
            if after != before:
                outcome.fail(Status.ARTIFACT_CHANGED, "The server changed or removed its input.")
        if cohort.study.state and not outcome.failed:
            keep_state(Path(work_folder(self._scratch)), journal, outcome)
        if self._arm.bare and not outcome.failed:
            journal.note(Note(bare_seconds=await self._time_bare(self._arm.bare)))
        if outcome.failed and shutil.disk_usage(os.path.dirname(self._scratch)).free < 2**20:
            raise OSError(errno.ENOSPC, "disk full")  # not the server's fault

        was_ready = session.recorder.greeted and outcome.status not in NEVER_READY
        status = outcome.status
        detail = outcome.detail
        cli = cohort.driver.client.cli if cohort.driver.client else None
        if limit := client_limit(session.recorder.quirks, cli, status):
            status = Status.CLIENT_LIMIT
            detail = f"{limit} {detail}"
        if edited := touched():  # this goes before any failure, which the edit may have caused
            status = Status.SOURCES_EDITED
            detail = f"These changed during the trial: {', '.join(edited[:5])}."
        closing = Note(
            status=status,
            detail=detail,
            counted=(self._has_started or was_ready) and status not in NOBODYS_FAULT,
            seconds=outcome.seconds,
            resources=REMOTE if self._server.remote else resources,
        )
        journal.note(closing)

    def _verified_digest(self, copy: Path) -> str:
        digest = digest_file(copy)
        pin = self._cohort.artifact
        if pin and digest != pin.sha256 and mismatch(copy, pin):
            raise AssayError(f"The cached '{self._cohort.case.artifact}' has changed. Run again.")
        return digest

    async def _time_bare(self, command: list[str]) -> float | None:
        context = self._context | {"port": 0}  # the server's variables may name one
        launch = launch_of(
            self._cohort.root, self._server, self._runtime, self._scratch, context, self._secrets
        )
        bare = replace(launch, argv=[render_text(word, context) for word in command])
        return await time_bare(bare, self._cohort.limits, self._supervisor, self._scratch)


def opening_of(
    cohort: Cohort, arm: str, scratch: str, fingerprint: str, pair: int, position: Literal[1, 2]
) -> Opening:
    return Opening(
        **cohort.names.model_dump(),
        schema_version=SCHEMA_VERSION,
        cohort=fingerprint,
        pair=pair,
        position=position,
        arm=arm,
        scratch=scratch,
        origin=origin(),
        contended=cohort.study.parallel,
    )


def tick(cohort: Cohort, seconds: float) -> None:
    """Tells whoever shows the progress that a trial has ended."""
    with suppress(OSError), (cohort.root / TICKS).open("a") as ticks:
        ticks.write(f"{cohort.names.study} {seconds:.3f}\n")


def unknown_resources(reason: str) -> Resources:
    unknown = Figure(value=None, method="none", state="unknown", reason=reason)
    return Resources(cpu_seconds=unknown, peak_bytes=unknown, peak_tasks=unknown)


REMOTE = unknown_resources("the server is remote")
