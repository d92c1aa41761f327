"""A session with a server needs no study, cohort or receipt."""

import anyio
from helpers import PYTHON, SERVERS, TOTAL, arm, rows

from assay.base.secrets import Secrets
from assay.measure.protocol.sdk_client import sdk_client
from assay.measure.protocol.session import Session
from assay.measure.protocol.transport import Endpoint
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation
from assay.measure.receipts.journal import Journal
from assay.measure.supervisor.scratch import name_scratch
from assay.measure.supervisor.supervisor import Launch, Supervisor
from assay.replies.reply import Call
from assay.spec.config import Limits


class AllAtOnce:
    def __init__(self):
        self.ids = {}

    async def drive(self, session):
        async def ask(client, offset):
            reply = await client.call(Call("rows", {"offset": offset, "limit": 1}))
            self.ids[offset] = reply.data["items"][0]["id"]

        async with sdk_client(session) as client:
            await client.greet("auto")
            async with anyio.create_task_group() as calls:
                for offset in range(20):
                    calls.start_soon(ask, client, offset)

    async def end(self, session):
        pass


def test_each_of_many_calls_in_flight_returns_its_own_reply():
    caller = AllAtOnce()

    async def run(supervisor):
        await supervisor.begin(name_scratch(), {})
        endpoint = Endpoint(Launch([PYTHON, str(SERVERS / "toy.py")], {}, "/"))
        return await Session(endpoint, Limits(), supervisor, Journal(), Secrets()).run(caller)

    with Supervisor() as supervisor:
        assert anyio.run(run, supervisor).exit_code == 0
    assert caller.ids == {offset: offset for offset in range(20)}


def test_a_receipt_has_the_catalog_as_sent_and_as_delivered(workspace):
    trial = workspace.attempt(arm(rows(), total=TOTAL) | {"hide": ["echo"]})
    folder = workspace.root / trial.receipt
    conversation = Conversation(folder, store.load(folder))
    assert [tool["name"] for tool in conversation.sent_tools] == ["rows", "echo", "run"]
    assert [tool["name"] for tool in conversation.tools] == ["rows", "run"]


def test_the_catalog_of_a_configured_server_needs_no_study(workspace):
    (workspace.save().root / "study.yaml").unlink()
    assert "rows" in workspace.invoke("catalog", "toy").stdout
