"""When a dropped value may be needed."""

from types import SimpleNamespace

import pytest

from assay.judge.changes.record import Dropped
from assay.judge.changes.takers import name_takers


def trial(text, argument, args):
    reply = SimpleNamespace(text=text, structured_json="", error=None)
    uses = [SimpleNamespace(reply=reply, call=SimpleNamespace(args=args))]
    tools = {"resolve": {"inputSchema": {"required": [argument]}}}
    return SimpleNamespace(task=SimpleNamespace(uses=uses), tools=tools)


@pytest.mark.parametrize(
    ("path", "argument", "left", "args", "is_taken"),
    [
        ("comments[].thread_id", "thread_id", "", {}, True),
        ("threads[].id", "threadId", "", {}, True),
        ("comments[].thread_id", "thread_id", "see /threads/TH-9", {}, False),
        ("comments[].thread_id", "thread_id", "", {"thread_id": "TH-1"}, False),
        ("comments[].id", "thread_id", "", {}, False),
        ("[].id", "id", "", {}, False),
        ("owner.name", "name", "", {}, False),
    ],
)
def test_a_taker_needs_a_witness(path, argument, left, args, is_taken):
    drop = Dropped(tool="list", path=path, sample="TH-9")
    name_takers([drop], trial("TH-9", argument, args), trial(left, argument, args))
    assert drop.taken_by == (("resolve", argument) if is_taken else None)
