"""The drivers that a study can name. Each says what it can do, and nothing else works that out."""

from dataclasses import dataclass
from typing import ClassVar

from assay.spec.config import CLIENTS, TRIAL_SECONDS, Agent, Client, Config
from assay.spec.metrics import CONTEXT, FEWEST_REPEATS, PHASES, SERVER, TASK_COST, USAGE


@dataclass(frozen=True)
class Driver:
    """Who makes a trial's calls. The class variables are the same for every driver of a kind."""

    name: str
    client: Client | None = None
    """The agent CLI that it runs."""

    prefix: ClassVar[str]
    scripted: ClassVar[bool] = True
    """Whether the arm's plan decides the calls."""
    paid: ClassVar[bool] = False
    records_requests: ClassVar[bool] = False
    """Whether its receipts hold what a client put before its model."""
    can_repeat: ClassVar[bool] = False
    """Whether it can do the task again in the same session."""
    projects: ClassVar[bool] = False
    """Whether task cost is projected from its receipts for every client, and may decide."""
    families: ClassVar[int] = 1
    """How many families of processes a trial has."""
    metrics: ClassVar[tuple[str, ...]]

    # The defaults of a study's settings.
    primary: ClassVar[str]
    pairs: ClassVar[int] = 6
    min_pairs: ClassVar[int] = FEWEST_REPEATS
    seconds: ClassVar[float] = TRIAL_SECONDS

    @property
    def agent(self) -> Agent | None:
        """The real model's settings, if there is one."""
        return self.client if isinstance(self.client, Agent) else None


class SdkDriver(Driver):
    """The MCP SDK follows the plan."""

    prefix = "sdk"
    can_repeat = True
    projects = True
    metrics = (*SERVER, *PHASES, TASK_COST)
    primary = "reply_tokens"


class ClientDriver(Driver):
    """A real CLI, with a script as its model."""

    prefix = "client"
    records_requests = True
    families = 2
    metrics = SERVER + PHASES + CONTEXT
    primary = "context_tokens"


class AgentDriver(Driver):
    """A real CLI, with a real model."""

    prefix = "agent"
    scripted = False
    paid = True
    records_requests = True
    families = 2
    metrics = SERVER + CONTEXT + USAGE + PHASES
    primary = "input_tokens"
    pairs = 20
    min_pairs = 20
    seconds = 600


def drivers_in(config: Config) -> dict[str, Driver]:
    """Returns the built-in drivers and those that the config declares, by name."""
    drivers: list[Driver] = [SdkDriver(SdkDriver.prefix)]
    for name, client in (CLIENTS | config.clients).items():
        drivers.append(ClientDriver(f"{ClientDriver.prefix}:{name.lower()}", client))
    for name, agent in config.agents.items():
        drivers.append(AgentDriver(f"{AgentDriver.prefix}:{name.lower()}", agent))
    return {driver.name: driver for driver in drivers}


def kind_of(name: str) -> type[Driver]:
    """Returns the kind of a driver that results name. Trials from elsewhere count as an agent's."""
    prefix = name.casefold().partition(":")[0]
    for kind in (SdkDriver, ClientDriver):
        if kind.prefix == prefix:
            return kind
    return AgentDriver
