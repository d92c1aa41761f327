"""The recorder's frames, through a journal and into a receipt."""

import json

import anyio
import pytest
from pydantic import ValidationError

from assay.base.secrets import Secrets
from assay.measure.protocol.outcome import Outcome
from assay.measure.protocol.recorder import Recorder
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation
from assay.measure.receipts.entries import Note, Opening
from assay.measure.receipts.journal import TrialJournal, seal

OPENING = {
    "study": "s",
    "case": "c",
    "driver": "sdk",
    "baseline": "a",
    "candidate": "b",
    "cohort": "f",
    "pair": 1,
    "position": 1,
    "arm": "a",
    "scratch": "/tmp/assay-12345678",
    "origin": {"started": "2026-01-01T00:00:00", "host": "h", "platform": "p", "versions": {}},
    "contended": False,
}


@pytest.fixture
def trial(tmp_path):
    return tmp_path / "f/pair-0001/a"


def line(**message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def call(number):
    return "client", line(id=number, method="tools/call", params={"name": f"tool{number}"})


def reply(number, text="ok"):
    return "server", line(id=number, result={"content": [{"type": "text", "text": text}]})


def record(trial, frames, edits=(), stalls=False):
    """Returns the session's outcome, and leaves its journal unsealed."""

    async def run():
        journal = TrialJournal(trial, Secrets(), Opening(**OPENING, schema_version=2), [])
        outcome = Outcome(Secrets(), 60)
        recorder = Recorder(journal, outcome, Secrets(), 10_000)
        for sender, data in frames:
            recorder.record(sender, data)
        for frame, message in edits:
            recorder.record_edit(frame, message)
        if stalls:
            recorder.fail_stalled()
        journal.close()
        return outcome

    return anyio.run(run)


def test_replies_out_of_order_find_their_calls(trial):
    record(trial, [call(1), call(2), reply(2, "second"), ("server", b"log\n"), reply(1, "first")])
    calls = Conversation(trial, seal(trial)).calls
    assert [(each.call.tool, each.reply.text) for each in calls] == [
        ("tool1", "first"),
        ("tool2", "second"),
    ]


@pytest.mark.parametrize(
    ("frames", "status"),
    [
        ([call(1), reply(1)], "completed"),
        ([call(1), reply(1), reply(1)], "completed"),
        ([call(1), reply("1")], "completed"),
        ([call(1), ("server", line(id=None, error={}))], "completed"),
        ([call(1), ("server", b'{"jsonrpc": \n')], "completed"),
        ([call(1), ("server", b'{"jsonrpc": "2.0", "id": 1, "result": \n')], "invalid_reply"),
    ],
)
def test_a_bad_frame_fails_only_if_a_call_waits_for_it(trial, frames, status):
    assert record(trial, frames).status == status


@pytest.mark.parametrize(
    ("frames", "status"),
    [
        ([call(1), reply(1), call(2), reply(1)], "repeated_id"),
        ([call(1), reply(7)], "wrong_id"),
    ],
)
def test_a_stray_reply_is_named_if_the_right_one_never_comes(trial, frames, status):
    assert record(trial, frames, stalls=True).status == status


def test_what_was_sent_and_what_was_delivered_are_both_kept(trial):
    record(trial, [call(1), reply(1, "long")], edits=[(1, json.loads(reply(1, "short")[1]))])
    seal(trial)
    [exchange] = Conversation(trial, store.load(trial)).calls
    assert (exchange.sent.text, exchange.reply.text) == ("long", "short")


def test_a_journal_cut_anywhere_seals_with_the_frames_that_are_whole(tmp_path, trial):
    frames = [call(1), reply(1)]
    record(trial, frames)
    whole = (trial / "journal").read_bytes()
    ends = [whole.index(data) + len(data) for _, data in frames]
    for size in range(whole.index(b"\n") + 1, len(whole) + 1, 7):
        cut = tmp_path / str(size) / "f/pair-0001/a"
        cut.mkdir(parents=True)
        (cut / "journal").write_bytes(whole[:size])
        receipt = seal(cut)
        assert (receipt.status, receipt.counted) == ("interrupted", False)
        assert len(receipt.frames) == sum(end <= size for end in ends)


def test_a_journal_that_version_1_left_seals_as_version_1(trial):
    frame = {"at": 0.5, "sender": "server", "kind": "noise", "bytes": 3, "repeat": 0}
    trial.mkdir(parents=True)
    (trial / "journal").write_text(
        f"{json.dumps({'fields': OPENING, 'cgroups': []})}\n"
        f"{json.dumps({'fields': {'server_started': 0.0}})}\n"
        f"{json.dumps({'into': 'frames', 'fields': frame, 'follows': 3})}\nhi\n"
    )
    receipt = seal(trial)
    assert (receipt.schema_version, receipt.frames[0].text) == (1, "hi\n")


def test_a_misspelt_field_fails_before_anything_is_written():
    with pytest.raises(ValidationError, match="secnds"):
        Note(secnds=1)


@pytest.mark.parametrize(
    "spoilt",
    [
        {"fields": {"status": "********d", "counted": True}},
        {"fields": {"*********": None}},
        {"fields": {"at": 1, "path": "/", "bytes": 0}, "into": "********"},
        {"fields": {"at": 1, "sender": "server", "kind": "*" * 12, "bytes": 0}, "into": "frames"},
    ],
)
def test_a_journal_that_version_1_masked_seals_as_interrupted(trial, spoilt):
    record(trial, [call(1), reply(1)])
    with (trial / "journal").open("a") as journal:
        journal.write(json.dumps(spoilt) + "\n")
    receipt = seal(trial)
    assert (receipt.status, receipt.counted, len(receipt.frames)) == ("interrupted", False, 2)
