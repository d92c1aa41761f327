"""Sessions of the kinds that the pinned Gemini CLI does not write in one scripted trial."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.replies.reply import Call
from assay.tasks.read import read_all

HEADER = {"sessionId": "parent", "projectHash": "0f"}


def user(name, text):
    return {"id": name, "type": "user", "content": [{"text": text}]}


def model(name, tokens, text="", calls=()):
    usage = {"input": tokens, "output": 1}
    return {"id": name, "type": "gemini", "content": text, "tokens": usage, "toolCalls": [*calls]}


def wrapped(text):
    return f"<untrusted_context>\n{text}\n</untrusted_context>"


def call(output=None, **fields):
    response = {"id": "c", "response": {"output": output or wrapped("open")}}
    return {
        "id": "c",
        "name": "mcp_my_tracker_get_issue",
        "displayName": "get_issue (my_tracker MCP Server)",
        "args": {"number": 7, "wait_for_previous": True},
        "status": "success",
        "result": [{"functionResponse": response}],
        **fields,
    }


def turn(name):
    return [
        user(f"{name}0", f"Question {name}?"),
        model(f"{name}1", 100, calls=[call()]),
        model(f"{name}2", 200, f"Answer {name}."),
    ]


def write(project, lines, name="session-1.jsonl"):
    path = project / "chats" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def read(project, *lines):
    [transcript] = read_all([write(project, [HEADER, *lines])])
    return transcript


def uses(project, *calls):
    return read(project, model("m", 1, calls=calls)).tasks[0].uses


def responses(transcript):
    return [response for task in transcript.tasks for response in task.responses]


@pytest.mark.parametrize(
    ("indent", "newline", "start"), [(2, "\n", ""), (2, "\r\n", "\ufeff"), (None, "", "")]
)
def test_the_older_single_object_reads_as_lines_do(tmp_path, indent, newline, start):
    old = tmp_path / "session.json"
    text = json.dumps({**HEADER, "messages": turn("a")}, indent=indent)
    old.write_bytes((start + text.replace("\n", newline)).encode())
    [transcript] = read_all([old])
    [task] = transcript.tasks
    assert (task.question, task.answer) == ("Question a?", "Answer a.")
    [use] = task.uses
    assert (use.server, use.call) == ("my_tracker", Call("get_issue", {"number": 7}))
    assert (use.reply.text, use.shown) == ("open", wrapped("open"))

    resumed = write(tmp_path, [HEADER, *turn("a"), *turn("b")])
    _, later = read_all([old, resumed])
    assert [each.question for each in later.tasks] == ["Question b?"]


def test_a_repeated_message_counts_once_with_its_first_result(tmp_path):
    transcript = read(
        tmp_path,
        model("m", 100, calls=[call(status="scheduled", result=None)]),
        model("m", 100, calls=[call()]),
        model("m", 100, calls=[call("<tool_output_masked>\n</tool_output_masked>")]),
    )
    [response] = responses(transcript)
    assert [use.shown for use in response.uses] == [wrapped("open")]


SUMMARY = [
    user("s0", "<state_snapshot>All is well.</state_snapshot>"),
    {"id": "s1", "type": "gemini", "content": [{"text": "Got it."}]},
]
MASK = {"id": "a1", "toolCalls": [call("<tool_output_masked>\n</tool_output_masked>")]}


@pytest.mark.parametrize(
    ("edits", "starts_anew"),
    [
        ([{"$rewindTo": "a0"}], True),
        ([{"$set": {"messages": SUMMARY}}], True),
        ([*SUMMARY, {"$patch": {"removeIds": ["a0", "a1", "a2"]}}], True),
        ([{"$patch": {"updates": [MASK]}}], True),
        ([{"$set": {"messages": turn("a")}}], False),
        ([{"id": "i", "type": "info", "content": "Hi"}, {"$patch": {"removeIds": ["i"]}}], False),
    ],
)
def test_what_an_edit_removes_was_still_paid_for(tmp_path, edits, starts_anew):
    transcript = read(tmp_path, *turn("a"), *edits, *turn("b"))
    assert [(each.question, each.answer, each.uses[0].reply.text) for each in transcript.tasks] == [
        ("Question a?", "Answer a.", "open"),
        ("Question b?", "Answer b.", "open"),
    ]
    assert [each.usage.input for each in responses(transcript)] == [100, 200, 100, 200]
    assert [each.starts_anew for each in responses(transcript)] == [
        False,
        False,
        starts_anew,
        False,
    ]


def test_a_subagent_is_read_once_with_its_parent(tmp_path):
    parent = write(tmp_path, [HEADER, *turn("a")])
    own = {**HEADER, "sessionId": "child", "kind": "subagent"}
    child = write(tmp_path, [own, *turn("b")], "parent/child.jsonl")
    for named in ([parent], [parent, child]):
        seen = [(each.is_subagent, each.tasks[0].question) for each in read_all(named)]
        assert seen == [(False, "Question a?"), (True, "Question b?")]


def test_names_come_from_display_names(tmp_path):
    tool = "list_" + "very_" * 12 + "old_issues"
    found = uses(
        tmp_path,
        call(
            id="1",
            name="mcp_my_tracker_list...issues",
            displayName=f"{tool} (my_tracker MCP Server)",
        ),
        call(id="2", displayName=None),
        call(id="3", name="mcp_files_read_file", displayName=None),
        call(id="4", name="read_file", displayName="ReadFile"),
    )
    assert [(use.server, use.call.tool) for use in found] == [
        ("my_tracker", tool),
        ("my_tracker", "get_issue"),
        ("files", "read_file"),
        (None, "read_file"),
    ]


@pytest.mark.parametrize("status", ["error", "cancelled"])
def test_a_call_that_the_client_stopped_has_no_reply(tmp_path, status):
    [use] = uses(tmp_path, call("Denied by policy.", status=status))
    assert (use.reply, use.shown) == (None, "Denied by policy.")


def clipped(path):
    notice = "Output too large. Showing first 8,000 and last 32,000 characters."
    return f"{notice} For full output see: {path}\n{wrapped('ends')}"


def test_a_side_file_is_read_only_from_the_project_folder(tmp_path):
    project, other = tmp_path / "project", tmp_path / "other"
    for folder, name in ((project, "own"), (other, "foreign")):
        (folder / "tool-outputs").mkdir(parents=True)
        (folder / f"tool-outputs/{name}.txt").write_text(wrapped(name))
    foreign = other / "tool-outputs/foreign.txt"
    (project / "tool-outputs/link.txt").symlink_to(foreign)

    def reply(path, **fields):
        [use] = uses(project, call(clipped(path), **fields))
        assert use.clipped
        return use.reply.text, use.is_partial

    assert reply("/moved/tool-outputs/own.txt") == ("own", False)
    assert reply(r"C:\moved\tool-outputs\own.txt") == ("own", False)
    for path in (
        foreign,
        f"/tool-outputs/{foreign}",
        "/tool-outputs/link.txt",
        "/tool-outputs/../../other/tool-outputs/foreign.txt",
    ):
        assert reply(path) == ("ends", True)
    assert reply(foreign, resultDisplay="whole") == ("whole", False)


@given(st.data())
def test_a_record_of_another_shape_spoils_no_other_turn(tmp_path_factory, data):
    lines = turn("a")
    record = data.draw(st.sampled_from([*lines, lines[1]["toolCalls"][0]]))
    key = data.draw(st.sampled_from(sorted(record)))
    record[key] = data.draw(st.sampled_from([None, 5, "x", [], [5], {"a": None}]))
    transcript = read(tmp_path_factory.getbasetemp(), *lines, {"new": "kind"}, *turn("b"))
    assert transcript.skipped["unknown"] == 1
    last = transcript.tasks[-1]
    assert (last.question, last.answer, len(last.uses)) == ("Question b?", "Answer b.", 1)
