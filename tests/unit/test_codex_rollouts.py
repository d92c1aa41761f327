"""Rollouts of the kinds that the pinned Codex does not write in one scripted trial."""

import json

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from assay.measure.receipts.format import Usage
from assay.replies.reply import Call
from assay.tasks.read import read_all

RESULT = {"content": [{"type": "text", "text": "Issue 7 is open."}]}


def line(kind, /, **payload):
    return {"type": kind, "payload": payload}


def item(kind, **fields):
    return line("response_item", type=kind, **fields)


def event(kind, **fields):
    return line("event_msg", type=kind, **fields)


def message(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def header(name="parent", **fields):
    return line("session_meta", id=name, **fields)


def counts(tokens):
    return {"input_tokens": tokens, "cached_input_tokens": 0, "output_tokens": 0}


def count(last, total):
    info = {"last_token_usage": counts(last), "total_token_usage": counts(total)}
    return event("token_count", info=info)


def turn(generation, name="a", spent=0):
    """One question, whose two requests take 100 and 200 tokens."""
    prompt, answer, args = f"Question {name}?", f"Answer {name}.", {"number": 7}
    invocation = {"server": "my-tracker", "tool": "get", "arguments": args}
    asked, ended, records = [], [], [[], []]
    if generation == 2:
        asked = [event("user_message", message=prompt)]
        result = {"Ok": RESULT}
        ended = [event("mcp_tool_call_end", call_id=name, invocation=invocation, result=result)]
    if generation == 3:
        typed = {"type": "UserMessage", "content": [{"type": "text", "text": prompt}]}
        asked = [event("item_completed", item=typed)]
        call = {"type": "McpToolCall", "id": name, "result": RESULT, **invocation}
        ended = [event("item_completed", item=call)]
        records = [
            [line("token_usage_record", response_id=f"{name}{tokens}", usage=counts(tokens))]
            for tokens in (100, 200)
        ]
    spelt = "my-tracker__get" if generation == 1 else "mcp__my_tracker__get"
    return [
        line("turn_context", model="gpt-5", **({"turn_id": name} if generation == 3 else {})),
        message("user", "<environment_context>\n</environment_context>"),
        message("user", prompt),
        *asked,
        item("reasoning"),
        item("function_call", name=spelt, arguments=json.dumps(args), call_id=name),
        *records[0],
        *ended,
        item(
            "function_call_output",
            call_id=name,
            output=json.dumps(RESULT["content"], separators=",:"),
        ),
        count(100, spent + 100),
        count(100, spent + 100),
        message("assistant", answer),
        *records[1],
        count(200, spent + 300),
    ]


def encoded(lines):
    return "".join(json.dumps(each) + "\n" for each in lines).encode()


def read(folder, *files):
    paths = [folder / f"rollout-{number}.jsonl" for number in range(len(files))]
    for path, lines in zip(paths, files, strict=True):
        path.write_bytes(lines if isinstance(lines, bytes) else encoded(lines))
    return list(read_all(paths))


def responses(*transcripts):
    return [it for each in transcripts for asked in each.tasks for it in asked.responses]


def inputs(*transcripts):
    return [each.usage.input for each in responses(*transcripts) if each.usage]


@pytest.mark.parametrize("generation", [1, 2, 3])
def test_each_generation_tells_the_same(tmp_path, generation):
    [transcript] = read(tmp_path, [header(), *turn(generation), *turn(generation, "b", 300)])
    assert [(each.question, each.answer) for each in transcript.tasks] == [
        ("Question a?", "Answer a."),
        ("Question b?", "Answer b."),
    ]
    assert [each.usage for each in responses(transcript)] == [
        Usage(input=n, output=0) for n in (100, 200)
    ] * 2
    for task in transcript.tasks:
        [use] = task.uses
        assert (use.server, use.call) == ("my-tracker", Call("get", {"number": 7}))
        assert use.reply.result == RESULT
    assert not transcript.skipped


def test_the_oldest_files_hold_bare_items(tmp_path):
    items = [each["payload"] for each in turn(1) if each["type"] == "response_item"]
    first = {"id": "old", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}
    [transcript] = read(tmp_path, [first, {"record_type": "state"}, *items])
    [task] = transcript.tasks
    assert (task.question, task.answer) == ("Question a?", "Answer a.")
    assert task.uses[0].reply.result == RESULT


def test_usage_may_come_before_its_items(tmp_path):
    call = item("function_call", name="shell", arguments="{not json", call_id="c")
    output = item("function_call_output", call_id="c", output="ok")
    lines = [
        message("user", "Hi"),
        count(1, 1),
        call,
        output,
        count(2, 3),
        message("assistant", "Bye"),
    ]
    [transcript] = read(tmp_path, [header(), *lines])
    seen = [(each.usage.input, len(each.uses), each.said) for each in responses(transcript)]
    assert seen == [(1, 1, ""), (2, 0, "Bye")]


def test_a_compressed_rollout_reads_as_a_plain_one(tmp_path):
    lines = [header(), *turn(3)]
    frames = zstandard.compress(encoded(lines[:5])) + zstandard.compress(encoded(lines[5:]))
    assert read(tmp_path, frames)[0].tasks == read(tmp_path, lines)[0].tasks != []


def test_a_damaged_compressed_rollout_keeps_its_start(tmp_path):
    data = zstandard.compress(encoded([header(), *turn(3)]) + b"\n" * 300_000) + b"damage"
    [transcript] = read(tmp_path, data)
    assert (inputs(transcript), transcript.skipped) == ([100, 200], {"broken": 1})


@pytest.mark.parametrize("generation", [1, 2, 3])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("left_out", [(), ("function_call", "mcp_tool", "McpTool", "usage_record")])
def test_replayed_history_counts_once(tmp_path, generation, order, left_out):
    parent = [header(), *turn(generation)]
    replay = [each for each in parent if not any(word in str(each) for word in left_out)]
    fork = [header("fork", forked_from_id="parent"), *replay, *turn(generation, "b", 300)]
    transcripts = read(tmp_path, *[parent, fork][::order])
    assert sum(inputs(*transcripts)) == 600
    assert sum(len(each.uses) for each in responses(*transcripts)) == 2


def test_alike_sessions_are_not_taken_for_forks(tmp_path):
    transcripts = read(tmp_path, [header("one"), *turn(2)], [header("two"), *turn(2)])
    assert inputs(*transcripts) == [100, 200, 100, 200]


def test_a_subagent_leaves_out_what_it_inherited(tmp_path):
    inherited = [header(), *turn(3)]
    start = len(inherited) + 1
    own = header("child", source={"subagent": "review"}, subagent_history_start_ordinal=start)
    lines = [own, *inherited, *turn(3, "b", 300)]
    [transcript] = read(tmp_path, [{"ordinal": n, **each} for n, each in enumerate(lines)])
    assert transcript.is_subagent
    assert [each.question for each in transcript.tasks] == ["Question b?"]
    assert inputs(transcript) == [100, 200]


def test_compaction_is_paid_for_and_is_no_answer(tmp_path):
    summary = "Another model wrote:\nSummary."
    compaction = [
        message("assistant", "Summary."),
        count(50, 350),
        line("compacted", message=summary),
    ]
    [transcript] = read(tmp_path, [header(), *turn(2), *compaction, *turn(2, "b", 350)])
    assert inputs(transcript) == [100, 200, 50, 100, 200]
    assert transcript.tasks[0].answer == "Answer a."
    [anew] = [each for each in responses(transcript) if each.starts_anew]
    assert anew.told.startswith(summary) and anew.told.endswith("Question b?")


def test_a_turn_that_was_aborted_and_rolled_back_was_still_paid_for(tmp_path):
    undone = [event("turn_aborted"), event("thread_rolled_back", num_turns=1)]
    [transcript] = read(tmp_path, [header(), *turn(2), *undone, *turn(2, "b", 300)])
    assert [each.answer for each in transcript.tasks] == [None, "Answer b."]
    assert [each.starts_anew for each in responses(transcript)] == [False, False, True, False]


def test_a_call_that_the_user_rejected_has_no_reply(tmp_path):
    invocation = {"server": "s", "tool": "t", "arguments": None}
    refusal = {"Err": "user rejected MCP tool call"}
    ended = event("mcp_tool_call_end", call_id="c", invocation=invocation, result=refusal)
    [transcript] = read(tmp_path, [header(), *turn(1)[:-1], ended])
    assert transcript.tasks[0].uses[-1].reply is None


def test_a_call_may_be_only_an_event(tmp_path):
    failure = {"Err": "tool call failed\n\nCaused by:\n    Mcp error: -32602: no such row"}
    invocation = {"server": "s", "tool": "t", "arguments": None}
    ended = event("mcp_tool_call_end", call_id="c", invocation=invocation, result=failure)
    [transcript] = read(tmp_path, [header(), ended])
    [use] = transcript.tasks[0].uses
    assert (use.call, use.shown) == (Call("t", {}), None)
    assert use.reply.message == {"error": {"code": -32602, "message": "no such row"}}


def test_a_script_with_two_calls_keeps_what_it_printed(tmp_path):
    call = {"type": "McpToolCall", "server": "s", "tool": "t", "result": RESULT}
    lines = [
        item("custom_tool_call", name="exec", input="...", call_id="c"),
        *[event("item_completed", item={**call, "id": name}) for name in "12"],
        item("custom_tool_call_output", call_id="c", output="2 are open"),
    ]
    [response] = responses(*read(tmp_path, [header(), *lines]))
    assert [use.shown for use in response.uses] == ["2 are open", "", ""]


@given(st.data())
def test_a_record_of_another_shape_spoils_no_other_turn(tmp_path_factory, data):
    lines = turn(data.draw(st.sampled_from([1, 2, 3])))
    payload = data.draw(st.sampled_from(lines))["payload"]
    key = data.draw(st.sampled_from(sorted(payload)))
    payload[key] = data.draw(st.sampled_from([None, 5, "x", [], [5], {"a": None}]))
    folder = tmp_path_factory.getbasetemp()
    [transcript] = read(folder, [header(), *lines, {"new": "kind"}, *turn(3, "b", 300)])
    assert transcript.skipped["unknown"] >= 1
    assert (transcript.tasks[-1].answer, inputs(transcript)[-2:]) == ("Answer b.", [100, 200])
