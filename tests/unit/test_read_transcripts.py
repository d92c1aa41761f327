"""Files that are damaged, or are no transcripts, and records that the script cannot bring about."""

import json
import os
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.base import json_lines as lines
from assay.base.errors import AssayError
from assay.measure.receipts.format import Usage
from assay.tasks.read import read_all


def user(content, **more):
    return {"type": "user", "uuid": uuid.uuid4().hex, "message": {"content": content}, **more}


def assistant(name, block, output=5, **more):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "output_tokens": output}
    message = {"id": name, "content": [block], "usage": usage, **more}
    return {"type": "assistant", "uuid": uuid.uuid4().hex, "message": message}


def call(name):
    return {"type": "tool_use", "id": name, "name": "mcp__my_db__get__row", "input": {"n": name}}


def said(text):
    return {"type": "text", "text": text}


def result(name, content):
    return user([{"type": "tool_result", "tool_use_id": name, "content": content}])


def session(content="row"):
    asked = [user("Which?"), assistant("1", call("a")), result("a", content)]
    return [*asked, assistant("2", said("It."))]


def read(folder, records, start="", end="\n"):
    texts = [each if isinstance(each, str) else json.dumps(each) for each in records]
    (folder / "s.jsonl").write_text(start + end.join(texts), newline="")
    [transcript] = read_all([folder / "s.jsonl"])
    return transcript


def test_the_lines_of_one_response_are_counted_once(tmp_path):
    records = [user("Which?"), assistant("1", said("Wait."), 1), assistant("1", call("a"), 1)]
    records += [result("a", "A"), assistant("1", call("b"), 40), result("b", "B")]
    transcript = read(tmp_path, [*records, *records[1:3], assistant("1", call("a"), 1)])
    [task] = transcript.tasks
    [response] = task.responses
    assert (response.usage, response.said, task.answer) == (
        Usage(input=21, cached=20, output=40),
        "Wait.",
        None,
    )
    found = [(use.server, use.call.tool, use.reply.text) for use in response.uses]
    assert found == [("my_db", "get__row", "A"), ("my_db", "get__row", "B")]
    assert transcript.skipped == {"repeated": 2}


def test_only_what_the_user_typed_is_a_question(tmp_path):
    queued = {"type": "queued_command", "prompt": "And this?"}
    records = [
        user("<command-name>/clear</command-name>"),
        user([said("<ide_opened_file>a.py</ide_opened_file>"), said("<b>Why</b>?")]),
        user("A skill's text.", isMeta=True),
        assistant("1", said("So.")),
        assistant("error", said("API Error"), model="<synthetic>"),
        {"type": "attachment", "attachment": queued},
        assistant("2", said("Wait.")),
        user([said("[Request interrupted by user]")]),
        user("<task-notification>Done</task-notification>"),
        assistant("3", said("That.")),
        user("<command-message>x</command-message><command-name>/fix</command-name>"),
        assistant("4", said("Fixed.")),
    ]
    found = [(task.question, task.answer) for task in read(tmp_path, records).tasks]
    assert found == [("<b>Why</b>?", "So."), ("And this?", "That."), ("/fix", "Fixed.")]


def test_bad_lines_are_counted_and_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 200_000)
    bad = ["Warning: slow", "[1]", "[" * 100_000, '{"type": "user"}', result("no call", "x")]
    records = [*bad, "", {"type": "novel"}, user("x" * 200_000), *session(), '{"type": "assi']
    transcript = read(tmp_path, records)
    assert transcript.skipped == {"broken": 6, "unknown": 1, lines.TOO_LONG: 1}
    assert transcript.tasks == read(tmp_path, session(), "\ufeff", "\r\n").tasks


def test_a_tool_gets_back_the_name_that_its_server_gave_it(tmp_path):
    records = session()
    records[-1] |= {"attributionMcpServer": "my db", "attributionMcpTool": "get::row"}
    assert read(tmp_path, records).tasks[0].uses[0].call.tool == "get::row"


def test_half_an_emoji_can_be_written_out(tmp_path):
    [use] = read(tmp_path, session("😀 \ud83d")).tasks[0].uses
    assert use.reply.text == "😀 ?"


ODD = st.sampled_from([None, 1, float("inf"), True, "x", [], [1], [{}], {}, {"type": 1}])


@given(st.data())
def test_a_value_of_another_type_spoils_only_its_own_question(tmp_path_factory, data):
    records = session([said("row")])
    holder = data.draw(st.sampled_from(records))
    key = data.draw(st.sampled_from(sorted(holder)))
    while isinstance(holder[key], dict | list) and data.draw(st.booleans()):
        holder = holder[key]
        key = data.draw(st.sampled_from(sorted(holder) if isinstance(holder, dict) else [0]))
    holder[key] = data.draw(ODD)
    later = [user("Next?"), assistant("3", said("Yes."))]
    last = read(tmp_path_factory.getbasetemp(), records + later).tasks[-1]
    assert (last.question, last.answer) == ("Next?", "Yes.")


def test_a_side_file_is_read_only_from_the_sessions_own_folder(tmp_path):
    elsewhere = tmp_path / "other" / "tool-results" / "a.txt"
    own = tmp_path / "s" / "tool-results" / "a.txt"
    for file in (elsewhere, own):
        file.parent.mkdir(parents=True)
    elsewhere.write_text("private")
    notice = f"<persisted-output>\nOutput too large (60KB). Full output saved to: {elsewhere}\n"

    def reply():
        [use] = read(tmp_path, session(notice)).tasks[0].uses
        assert (use.shown, use.clipped) == (notice, True)
        return use.reply

    assert reply() is None
    own.symlink_to(elsewhere)
    assert reply() is None
    own.unlink()
    own.write_text("whole")
    assert reply().text == "whole"


def test_a_session_with_no_prompt_is_no_error(tmp_path):
    assert read(tmp_path, [{"type": "summary", "leafUuid": "a"}]).tasks == []


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.mkdir(), "is a folder"),
        (os.mkfifo, "is a pipe"),
        (lambda path: path.write_text('{"name": "x"}\n'), "is not a transcript"),
        (lambda path: path.write_bytes(bytes(range(256))), "is not a transcript"),
        (lambda path: path.write_text(json.dumps(user("Hi")), "utf-16"), "is in UTF-16"),
    ],
)
def test_what_is_no_transcript_is_named(tmp_path, make, message):
    make(tmp_path / "it")
    with pytest.raises(AssayError, match=message) as raised:
        list(read_all([tmp_path / "it"]))
    assert str(tmp_path / "it") in str(raised.value)
