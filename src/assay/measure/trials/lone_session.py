"""A session that is no trial, and leaves no receipt."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import anyio

from assay.base.errors import first_cause
from assay.measure.protocol.session import Caller, Session
from assay.measure.receipts.format import normalise
from assay.measure.receipts.journal import Journal
from assay.measure.supervisor.scratch import make_scratch, name_scratch, remove_scratch, work_folder
from assay.measure.supervisor.supervisor import Supervisor
from assay.measure.trials.launch import copy_inputs, endpoint_of, secrets_of
from assay.prepare.corpus.cache import artifact_of
from assay.prepare.runtimes import published
from assay.prepare.runtimes.runtime import Runtime, freeze
from assay.spec.cohort import Cohort
from assay.spec.config import Limits, Server


def prepare(
    root: Path, name: str, server: Server, cohorts: Iterable[Cohort]
) -> tuple[Runtime, Cohort | None]:
    """Installs a server. Its command line may need a case, so it gets the first that uses it."""
    using = next((cohort for cohort in cohorts if server in cohort.servers.values()), None)
    published.look_up(root, [server])
    return freeze(root, name, server), using


class LoneSession:
    def __init__(self, root: Path, server: Server, runtime: Runtime, cohort: Cohort | None) -> None:
        """The server gets the inputs and limits of `cohort`, if any."""
        self.scratch = name_scratch()
        self._cohort = cohort
        self._limits = cohort.limits if cohort else Limits()
        self._secrets = secrets_of([server])
        if cohort:
            context = cohort.context(self.scratch)
        else:
            context = {"params": {}, "scratch": work_folder(self.scratch)}
        self._endpoint = endpoint_of(root, server, runtime, self.scratch, context, self._secrets)

    def run(self, caller: Caller) -> Session:
        """Returns the session once it has ended."""
        try:
            with Supervisor() as supervisor:
                return anyio.run(self._run, supervisor, caller)
        except BaseExceptionGroup as group:
            raise first_cause(group) from None
        finally:
            remove_scratch(self.scratch)

    def fit_to_show(self, value: Any) -> Any:
        """Masks the secrets in JSON, and spells the scratch folder as a receipt's reader does."""
        return json.loads(normalise(json.dumps(self._secrets.mask_json(value)), self.scratch))

    def holds_secret(self, value: Any) -> bool:
        return bool(self._secrets.mask_json(value) != value)

    async def _run(self, supervisor: Supervisor, caller: Caller) -> Session:
        await supervisor.begin(self.scratch, self._limits.guard())
        make_scratch(self.scratch)
        if cohort := self._cohort:
            artifact = artifact_of(cohort.root, cohort.case, cohort.artifact)
            copy_inputs(cohort.fixtures, artifact, cohort.context(self.scratch))
        session = Session(self._endpoint, self._limits, supervisor, Journal(), self._secrets)
        await session.run(caller)
        return session
