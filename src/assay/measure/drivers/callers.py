"""Puts together whoever makes the calls of one trial."""

from collections.abc import Callable

from assay.measure.clients import adapter_of, pricing_of
from assay.measure.drivers.prompt import prompt
from assay.measure.models.budget import TrialBudget
from assay.measure.protocol.interceptors import CallReplies
from assay.measure.protocol.session import Caller, Session
from assay.measure.supervisor.supervisor import Supervisor
from assay.spec.cohort import Cohort
from assay.spec.plans.interpreter import Plan


def caller_for(
    cohort: Cohort,
    arm: str,
    scratch: str,
    new_plan: Callable[[], Plan],
    session: Session,
    supervisor: Supervisor,
) -> Caller:
    """`supervisor` is for a client's processes. Each caller is slow to import, so only one is."""
    client = cohort.driver.client
    if client is None:
        from assay.measure.drivers.sdk import SdkCaller

        return SdkCaller(new_plan, cohort.servers[arm].protocol, cohort.warm)

    from assay.measure.drivers.cli import CliCaller
    from assay.measure.models.script import CatalogWatch, Script
    from assay.measure.models.upstream import Upstream

    adapter = adapter_of(cohort.driver)
    model: Script | Upstream
    if agent := cohort.driver.agent:
        model = Upstream(adapter.api, agent, budget_of(cohort), session)
    else:
        replies = CallReplies()
        catalog = CatalogWatch()
        session.interceptors += [replies, catalog]
        steps = cohort.study.arms[arm].plan
        model = Script(
            adapter.api, adapter.spell, steps, new_plan, replies, catalog, session.outcome
        )
    text = prompt(cohort, arm, scratch)
    return CliCaller(cohort.root, client, adapter, model, text, scratch, supervisor)


def budget_of(cohort: Cohort) -> TrialBudget:
    """Returns the budget of a new trial, under a driver that is paid for."""
    assert cohort.study.budget
    return TrialBudget(
        cohort.root,
        cohort.names.study,
        cohort.study.budget,
        pricing_of(cohort.driver, cohort.prices),
    )
