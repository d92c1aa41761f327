"""The bounds of `assay record`'s files, and reading them back."""

import json
from threading import Event

import pytest

from assay.base.errors import AssayError
from assay.base.secrets import Secrets
from assay.measure.record import writer
from assay.tasks.read import read_all


def write(folder, *frames):
    recording = writer.Writer(folder, Secrets())
    for sender, frame in frames:
        data = frame if isinstance(frame, bytes) else json.dumps(frame).encode() + b"\n"
        recording.add(sender, data)
    recording.close()


def read(folder):
    [transcript] = read_all(folder.glob("*.jsonl"))
    return transcript


def call(id_, tool):
    return {"id": id_, "method": "tools/call", "params": {"name": tool}}


def reply(id_, text):
    return {"id": id_, "result": {"content": [{"type": "text", "text": text}]}}


def responses_in(transcript):
    [task] = transcript.tasks
    return [
        {use.call.tool: use.reply and use.reply.text for use in response.uses}
        for response in task.responses
    ]


def test_calls_find_their_replies_and_those_that_overlap_share_a_response(tmp_path):
    write(
        tmp_path,
        ("client", [call(1, "a"), call("1", "b")]),
        ("server", {"id": 1, "method": "roots/list"}),
        ("client", {"id": 1, "result": {"roots": []}}),
        ("server", [reply("1", "B"), reply(1, "A")]),
        ("client", call(2, "cancelled")),
        ("client", {"method": "notifications/cancelled", "params": {"requestId": 2}}),
        ("client", call(1, "c")),
        ("server", json.dumps(reply(1, "C")).encode()[:9]),
        ("server", json.dumps(reply(1, "C")).encode()[9:] + b"\r\n"),
    )
    transcript = read(tmp_path)
    assert responses_in(transcript) == [{"a": "A", "b": "B"}, {"cancelled": None}, {"c": "C"}, {}]
    assert not transcript.skipped


def test_the_catalog_is_the_last_listing_with_all_its_pages(tmp_path):
    frames = []
    for params, name in (({}, "old"), ({}, "one"), ({"cursor": "2"}, "two")):
        frames.append(("client", {"id": 1, "method": "tools/list", "params": params}))
        frames.append(("server", {"id": 1, "result": {"tools": [{"name": name}]}}))
    write(tmp_path, *frames)
    assert read(tmp_path).tools == [{"name": "one"}, {"name": "two"}]


def test_noise_and_a_line_cut_by_a_kill_are_counted(tmp_path):
    noise = [b"Listening\n", b"\xff\n", 5, [None], {"id": []}, b"[" * 100_000 + b"\n"]
    frames = [("server", frame) for frame in noise]
    write(tmp_path, ("client", call(1, "a")), *frames, *[("server", reply(1, "A"))] * 2)
    [file] = tmp_path.glob("*.jsonl")
    file.write_bytes(file.read_bytes()[:-9])
    transcript = read(tmp_path)
    assert responses_in(transcript) == [{"a": "A"}, {}]
    assert transcript.skipped == {"broken": 7}


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"assay_recording": 2}\n')
    with pytest.raises(AssayError, match="later Assay"):
        read(tmp_path)


@pytest.mark.parametrize("bound", ["MAX_FILE_BYTES", "MAX_FOLDER_BYTES"])
def test_a_recording_stops_at_its_bound_and_says_so(tmp_path, monkeypatch, capsys, bound):
    monkeypatch.setattr(writer, bound, 2 * 2**20)
    exchange = [("client", call(1, "a")), ("server", reply(1, "x" * 300_000))]
    write(tmp_path, *exchange * 10)
    [file] = tmp_path.glob("*.jsonl")
    assert 1_800_000 < file.stat().st_size <= 2 * 2**20
    assert "reached 2 MiB" in capsys.readouterr().err
    assert len(read(tmp_path).tasks[0].uses) == 7
    assert "lacks the end" in capsys.readouterr().err


def test_a_full_folder_gets_no_new_file_and_loses_none(tmp_path, capsys):
    old = tmp_path / "recording-old.jsonl"
    with old.open("wb") as sparse:
        sparse.truncate(2**30)
    write(tmp_path, ("client", call(1, "a")))
    assert list(tmp_path.iterdir()) == [old]
    assert "Delete old files" in capsys.readouterr().err


def test_a_disk_that_hangs_holds_up_nothing_and_fills_no_memory(tmp_path, monkeypatch, capsys):
    disk = Event()
    monkeypatch.setattr(writer, "MAX_BACKLOG_BYTES", 30)
    monkeypatch.setattr(writer, "_check_folder", lambda *_: disk.wait())
    recording = writer.Writer(tmp_path, Secrets())
    for _ in range(1000):
        recording.add("client", b"{}\n")
    disk.set()
    recording.close()
    [file] = tmp_path.glob("*.jsonl")
    assert file.read_text().count("client") == 10
    assert "could not keep up" in capsys.readouterr().err
