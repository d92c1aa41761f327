"""Runs the `sdk` driver: the official MCP client follows the plan."""

from collections.abc import Callable
from dataclasses import dataclass

from assay.measure.protocol.sdk_client import SdkClient, sdk_client
from assay.measure.protocol.session import Session
from assay.spec.plans.interpreter import Plan


@dataclass(frozen=True)
class SdkCaller:
    new_plan: Callable[[], Plan]
    protocol: str
    warm_repeats: int

    async def drive(self, session: Session) -> None:
        async with sdk_client(session) as client, session.outcome.following_plan():
            await client.greet(self.protocol)
            await client.list_tools()
            await self._follow(client)
            session.outcome.stop_clock()
            for repeat in range(1, self.warm_repeats + 1):
                with session.recorder.outside_task(repeat):
                    await self._follow(client)

    async def end(self, session: Session) -> None:
        """The client is in this process, and has ended with the task."""

    async def _follow(self, client: SdkClient) -> None:
        plan = self.new_plan()
        await client.list_tools_if_changed()
        while plan.call:
            plan.advance(await client.call(plan.call))
            await client.list_tools_if_changed()
