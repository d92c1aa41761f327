"""What must hold before a pair starts."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches

from assay.base.errors import AssayError, StopRun, some_of, suggest
from assay.measure.clients import adapter_of
from assay.measure.drivers.callers import budget_of
from assay.measure.models.budget import OverBudget, Spent
from assay.measure.trials.host import wait_for_host
from assay.measure.trials.launch import secrets_of
from assay.measure.trials.listing import list_catalog
from assay.measure.trials.shared import Shared
from assay.prepare.runtimes.runtime import Runtime
from assay.spec.calls import read_only_tools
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
            if not re.fullmatch(adapter_of(cohort.driver).aliases, agent.model):
                budget.check_price()
            try:
                budget.check(Spent())
            except OverBudget as error:
                return str(error)
        self.edits.verify()
        if not self._tools_checked:
            if refusal := why_unsafe(cohort, self._runtimes, self._shared):
                return refusal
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


def why_unsafe(cohort: Cohort, runtimes: Mapping[str, Runtime], shared: Shared) -> str | None:
    """Returns why a case with `if_read_only` may not run on the servers of these arms."""
    case = cohort.case
    tools = {step.call for step in case.plan} - set(cohort.study.allow)
    if not (case.if_read_only and tools):
        return None
    catalogs = [shared.catalog(cohort, arm, runtime).tools for arm, runtime in runtimes.items()]
    if others := sorted(tools - read_only_tools(*catalogs)):
        return (
            f"The case '{case.name}' did not run, as it calls what is not marked read-only on both "
            f"sides: {some_of(others)}. If it is safe to call a tool many times, list it in the "
            "study's `allow`. If not, mark the case `skip`."
        )
    return None
