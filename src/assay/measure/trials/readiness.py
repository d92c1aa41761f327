"""What must hold before a pair starts."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches

from assay.base.errors import AssayError, StopRun, suggest
from assay.measure.clients import adapter_of
from assay.measure.drivers.callers import budget_of
from assay.measure.models.budget import OverBudget, Spent
from assay.measure.trials.host import wait_for_host
from assay.measure.trials.launch import secrets_of
from assay.measure.trials.listing import list_catalog
from assay.measure.trials.shared import Shared
from assay.prepare.runtimes.runtime import Runtime
from assay.spec.cohort import Cohort


class Readiness:
    def __init__(self, cohort: Cohort, runtimes: Mapping[str, Runtime], shared: Shared) -> None:
        self._cohort = cohort
        self._runtimes = runtimes
        self._shared = shared
        self.edits = shared.edits(cohort, runtimes)
        self._tools_checked = False

    def obstacle(self) -> str | None:
        """Returns why the cohort must stop here. What needs the user's hand is raised."""
        cohort = self._cohort
        if agent := cohort.driver.agent:
            if not os.environ.get(agent.key_variable):
                name = cohort.driver.name
                raise StopRun(f"{name} needs its key in {agent.key_variable}. Export it.")
            budget = budget_of(cohort)
            # What an alias stands for is known at the first request, before that is sent on.
            if not re.fullmatch(adapter_of(cohort).aliases, agent.model):
                budget.check_price()
            try:
                budget.check(Spent())
            except OverBudget as error:
                return str(error)
        self.edits.verify()
        if not self._tools_checked:
            for arm in cohort.names.arms:
                self._check_tool_names(arm)
            self._tools_checked = True
        return wait_for_host(cohort.limits)

    def _check_tool_names(self, arm: str) -> None:
        """A misspelt name would otherwise be measured as a smaller catalog."""
        cohort = self._cohort
        declared = cohort.study.arms[arm]
        named = declared.named_tools()
        if not named:
            return
        server = cohort.servers[arm]
        runtime = self._runtimes[arm]
        catalog = self._shared.catalog(cohort, arm, runtime)
        if catalog.may_change and named - catalog.names:
            catalog = list_catalog(cohort.root, declared.server, server, runtime, cohort, declared)
        secrets = secrets_of([server])
        named = set(map(secrets.mask_text, named))  # as the catalog's names are
        known = catalog.names
        missing = named - known
        if catalog.may_change and not declared.plan:
            # A model's own calls may add any tool, so only a near miss is taken for a slip.
            missing = {name for name in missing if get_close_matches(name, known, cutoff=0.8)}
        if missing:
            unknown = min(missing)
            raise AssayError(
                f"{cohort.names.study}, arm '{arm}': the server has no tool '{unknown}'. "
                f"{suggest(unknown, known)}"
            )
