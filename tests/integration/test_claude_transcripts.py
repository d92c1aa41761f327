"""Transcripts that the pinned Claude Code wrote, against what was seen on the wire."""

import json

import pytest
from claude_sessions import claude_in
from helpers import TOTAL, Workspace, arm, code, echo, rows
from real_transcripts import NOT_TEXT, stating_usage, text, usage_of, write_transcript

from assay.base.errors import AssayError
from assay.measure.models.apis.anthropic import AnthropicApi
from assay.replies.reply import Call
from assay.tasks.read import read_all

PLAN = arm(
    rows(limit=2),
    code("value = ' word' * 14000", "previewed"),
    code("value = ' word' * 60000", "replaced"),
    echo("previewed_text", content=text("x " * 30000, "é")),
    echo("replaced_text", content=text("xy " * 50000)),
    echo("failed", content=text("no such row"), isError=True),
    echo("blocks", content=text("a", "b")),
    echo("not_text", content=NOT_TEXT),
    echo("empty"),
    total=TOTAL,
)
ONLY_IN_A_SIDE_FILE = 4


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claude")
    with stating_usage(AnthropicApi):
        return write_transcript(Workspace(folder / "workspace"), "claude", PLAN, folder)


def usages(transcript):
    return [response.usage for response in transcript.responses]


def total(counts):
    rows = (vars(count).values() for count in counts)
    return [sum(column) for column in zip(*rows, strict=True)]


@pytest.mark.parametrize("kind", ["session", "stream"])
def test_calls_results_and_usage_are_those_on_the_wire(written, kind):
    [transcript] = read_all(written.files if kind == "session" else [written.stream])
    [task] = transcript.tasks
    search, *uses = task.uses
    recorded = written.conversation
    assert (search.server, search.call.tool) == (None, "ToolSearch")
    assert [(use.server, use.call) for use in uses] == [("subject", c.call) for c in recorded.calls]
    assert [use.clipped for use in uses] == [False, *[True] * 4, *[False] * 4]
    last_request = recorded.read(recorded.receipt.requests[-1])
    shown = [recorded.receipt.normalise(use.shown) for use in uses]
    assert shown == AnthropicApi().dissect(last_request).results

    for index, (use, sent) in enumerate(zip(uses, recorded.replies, strict=True)):
        if (kind, index) == ("stream", ONLY_IN_A_SIDE_FILE):
            assert use.reply is None
        elif sent.structured is None:
            assert use.reply.result == sent.result
        else:  # Claude Code throws the text copy away, and writes its own
            assert (use.reply.structured, use.reply.data_in_text) == (sent.structured,) * 2

    reported = [usage_of(number) for number in range(len(recorded.receipt.requests))]
    assert total(usages(transcript)) == total(reported)
    if kind == "session":
        assert usages(transcript) == reported
        assert task.question == recorded.receipt.requested["prompt"]
    ending = json.loads(written.stream.read_text().splitlines()[-1])
    assert transcript.stated.usd == ending["total_cost_usd"] > 0
    assert (task.answer, dict(transcript.skipped)) == ("Done.", {})
    assert not any(response.starts_anew for response in task.responses)


def test_a_receipt_tells_the_same_as_the_client(written):
    folder = written.conversation.folder
    own, kept = read_all([*written.files, folder, folder / "receipt.json"])

    def calls(transcript):
        responses = transcript.tasks[0].responses
        return [[use.call for use in response.uses if use.server] for response in responses]

    assert calls(kept) == calls(own)
    assert (kept.client, kept.tasks[0].question) == ("claude", own.tasks[0].question)
    assert [tool["name"] for tool in kept.tools] == ["rows", "echo", "run"]


def test_a_receipt_of_a_plan_has_a_response_for_each_call(workspace):
    trial = workspace.attempt(arm(rows(limit=1), rows("more", limit=2), total=TOTAL))
    folder = workspace.root / trial.receipt
    [transcript] = read_all([folder])
    responses = transcript.tasks[0].responses
    sizes = [[len(use.reply.data["items"]) for use in response.uses] for response in responses]
    assert (transcript.client, sizes) == (None, [[1], [2], []])

    (folder / "receipt.json").write_text("{}")
    with pytest.raises(AssayError, match="cannot read the receipt"):
        list(read_all([folder]))


def limit(count):
    return Call("mcp__subject__rows", {"limit": count})


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """One session with a sub-agent, a fork, a rewind and a compaction."""
    home = tmp_path_factory.mktemp("sessions") / "my home"
    delegate = Call("Agent", {"description": "Count", "prompt": "Count them."})
    long = Call("mcp__subject__echo", {"result": {"content": text("xy " * 20000, "z")}})
    with claude_in(home) as ask:
        stream = ask("First?", [limit(1), delegate, limit(2), long, "Fifty.", "One."])
        *_, answer, ending = map(json.loads, stream.read_text().splitlines())
        resume = "--resume", ending["session_id"]
        resumed = ask("Second?", [limit(3), "Two."], *resume)
        ask("Forked?", [limit(4), "Fork."], *resume, "--fork-session")
        rewind = "--resume-session-at", answer["uuid"]
        ask("Rewound?", [Call("mcp__subject__absent", {}), "Back."], *resume, *rewind)
        ask("/compact", ["<summary>We counted rows.</summary>"], *resume)
        ask("Third?", [limit(5), "Three."], *resume)
    [main] = home.glob(f".claude/projects/*/{ending['session_id']}.jsonl")
    [fork] = set(main.parent.glob("*.jsonl")) - {main}
    return {"main": main, "fork": fork, "stream": stream, "resumed": resumed}


def outline(transcript):
    """Each question, with its answer and whether its history was replaced."""
    return [(q.question, q.answer, q.responses[0].starts_anew) for q in transcript.tasks]


def test_each_request_is_counted_once(session):
    main, subagent, fork = read_all([session["main"], session["fork"]])
    assert outline(main) == [
        ("First?", "One.", False),
        ("Second?", "Two.", False),
        ("Rewound?", "Back.", True),
        ("Third?", "Three.", True),
    ]
    assert outline(subagent) == [("Count them.", "Fifty.", False)]
    assert outline(fork) == [("Forked?", "Fork.", True)]
    assert [each.is_subagent for each in (main, subagent, fork)] == [False, True, False]
    # Request 12 wrote the summary, and the file does not keep its usage.
    assert usages(main) == [usage_of(number) for number in (0, 1, 5, 6, 7, 10, 11, 13, 14)]
    assert usages(subagent) + usages(fork) == [usage_of(number) for number in (2, 3, 4, 8, 9)]
    assert "We counted rows." in main.tasks[3].responses[0].told
    assert main.tasks[2].uses[0].reply is None  # the client refused it
    assert (dict(main.skipped), set(fork.skipped)) == ({}, {"repeated"})


def test_a_bill_that_covers_other_requests_is_left_out(session):
    main, _, fork = read_all([session["main"], session["fork"]])
    [resumed] = read_all([session["resumed"]])
    assert (fork.stated, resumed.stated) == (None, None)
    assert resumed.set_aside.usd > 0
    # The session's own total has the request that wrote the summary, too.
    assert sum(usage.input for usage in main.stated.by_model.values()) == sum(
        usage_of(number).input for number in range(15) if number not in (8, 9)
    )


def test_a_subagent_has_the_side_files_of_its_session(session):
    [file] = session["main"].with_suffix("").glob("subagents/*.jsonl")
    [subagent] = read_all([file])
    assert subagent.tasks[0].uses[1].reply.texts == ["xy " * 20000, "z"]


def test_a_stream_keeps_its_subagent_apart(session):
    main, subagent = read_all([session["stream"]])
    assert [use.call.tool for use in main.tasks[0].uses] == ["rows", "Agent"]
    assert [use.call.tool for use in subagent.tasks[0].uses] == ["rows", "echo"]
    assert total(usages(main)) == total(map(usage_of, (0, 1, 5)))
    assert outline(subagent) == [("Count them.", "Fifty.", False)]
    inputs = [usage.input for usage in usages(subagent)]
    assert inputs == [usage_of(number).input for number in (2, 3, 4)]
    ending = json.loads(session["stream"].read_text().splitlines()[-1])
    assert (main.stated.usd, subagent.stated) == (ending["total_cost_usd"], None)
