"""Each kind of waste beside a twin that is none, and what the waste costs."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.cost.profile import profile_of
from assay.measure.receipts.format import Usage
from assay.replies.reply import Call, Reply
from assay.report.profile import profile_report
from assay.report.terminal import terminal
from assay.tasks.clients.notices import notice_in
from assay.tasks.read import read_all
from assay.tasks.task import ModelResponse, Task, ToolUse
from assay.tasks.transcript import Transcript

WRITE, READ, OUTPUT = 3.75e-6, 0.30e-6, 15e-6  # the list prices of the model
TOO_LONG = "Error: result (312,004 characters) exceeds maximum allowed tokens."
SAVED = f"{TOO_LONG} Output has been saved to /p/s/tool-results/jobs-1.txt.\nFormat: text"
REDACTED = f"{TOO_LONG} Output has been saved to ~/redacted..."
IDS = ["J-11", "J-12", "J-13"]


def use(tool, text="ok", failed=False, **args):
    result = {"content": [{"type": "text", "text": text}], "isError": failed}
    return ToolUse("ci", Call(tool, args), Reply({"result": result}), text)


def own(tool, text="ok", **args):
    return ToolUse(None, Call(tool, args), shown=text)


def replaced(notice=SAVED, **args):
    return ToolUse("ci", Call("jobs", args), None, notice, clipped=True, is_partial=True)


def transcript(*steps, client="claude", cached=True):
    """A step is a call, or a list of parallel ones. Each request is 200 tokens longer a call."""
    responses, size, before = [], 10_000, 0
    for step in [*steps, []]:
        uses = step if isinstance(step, list) else [step]
        counts = {"cached": before, "cache_write": size - before} if cached else {}
        usage = Usage(input=size, output=70 * len(uses) or 10, **counts)
        responses.append(ModelResponse("claude-sonnet-4-6", usage, uses=uses))
        before, size = size, size + 200 * len(uses)
    return Transcript(Path("a.jsonl"), client, [Task("?", responses, "Done.")])


def waste_of(*steps, **more):
    return profile_of([transcript(*steps, **more)]).waste


def found(*steps):
    return {(one.kind, one.tool): one.calls for one in waste_of(*steps)}


def test_digging_in_a_saved_reply_is_waste_and_other_work_is_not():
    digging = [own("Bash", command="jq . /p/s/tool-results/jobs-1.txt"), own("Read", path="a.txt")]
    assert found(replaced(), *digging) == {("oversize", "jobs"): 2}
    assert found(use("jobs"), *digging) == {}


def test_digging_is_found_after_a_redaction():
    digging = [own("Read", path="~/redacted..."), own("Read", path="README.md")]
    assert found(replaced(REDACTED), *digging) == {("oversize", "jobs"): 2}
    steps = [replaced(TOO_LONG), own("Grep", path="x"), use("other"), own("Read", path="y")]
    assert found(*steps) == {("oversize", "jobs"): 2}


@pytest.mark.parametrize(
    ("before", "after", "calls"),
    [
        ({"limit": 100}, {"limit": 5}, 2),
        ({"query": "is:open"}, {"query": "is:open label:ci"}, 2),
        ({"run_id": 7}, {"run_id": 8}, 1),
        ({"path": "a.py"}, {"path": "b.py"}, 1),
    ],
)
def test_a_retry_asks_for_the_same_thing(before, after, calls):
    assert found(replaced(**before), use("jobs", **after)) == {("oversize", "jobs"): calls}


@pytest.mark.parametrize(
    "listing",
    [
        json.dumps([{"id": one} for one in IDS]),
        json.dumps(dict.fromkeys(IDS, 1)),
        "\n".join(f"- {one} failed on main" for one in IDS),
        "\n".join(f"{one}: failed" for one in IDS),
        "The jobs J-11, J-12 and J-13 failed.",
    ],
)
def test_one_call_for_each_item_of_a_list(listing):
    [waste] = waste_of(use("jobs", listing), *[use("log", one, job=one) for one in IDS])
    assert (waste.kind, waste.tool, waste.calls) == ("per_item", "log", 3)
    assert "`log` take a list for `job`" in waste.fix
    assert (waste.example.file, waste.example.call) == ("a.jsonl", 2)


def test_values_that_no_one_list_gave_are_no_walk():
    logs = [use("log", one, job=one) for one in IDS]
    assert found(use("jobs", "none"), *logs) == {}
    assert found([use("jobs", json.dumps(IDS)), *logs]) == {}
    chain = [use("log", f"caused by J-{n + 1}", job=f"J-{n}") for n in range(11, 17)]
    assert found(*chain) == {}
    depths = [use("tree", str(n), depth=n) for n in (1, 2, 3)]
    assert found(use("jobs", "[1, 2, 3]"), *depths) == {}


@pytest.mark.parametrize(
    ("later", "is_page"),
    [
        ({"page": 2}, True),
        ({"offset": 30, "limit": 30}, True),
        ({"pageToken": "eyJvIjozMH0"}, True),
        ({"after": "Y3Vyc29y"}, True),
        ({"page": 1}, False),
        ({"per_page": 50}, False),
        ({"page": 2, "state": "closed"}, False),
        ({"after": "2026-01-02"}, False),
        ({"page_id": 77}, False),
        ({"page": "Home"}, False),
        ({"start_year": 2020}, False),
    ],
)
def test_a_later_page_of_the_same_list(later, is_page):
    expected = {("paging", "jobs"): 1} if is_page else {}
    assert found(use("jobs", "first"), use("jobs", "second", **later)) == expected


def test_failed_guesses_are_waste_and_the_one_that_worked_is_not():
    guesses = [use("label", "not found", True, repo="r", name=name) for name in ("a", "b")]
    [waste] = waste_of(*guesses, use("label", repo="r", name="c"))
    assert (waste.kind, waste.calls) == ("errors", 2)
    assert "choices for `name`" in waste.fix
    assert found(use("label", '{"error": null}')) == {}


def test_an_error_that_ends_the_task_cannot_be_spared():
    [waste] = waste_of(use("issue", "not found", True, number=999))
    assert waste.cost_usd > waste.saves_usd == 0


def test_a_repeat_has_the_same_reply_while_the_model_still_has_it():
    assert found(use("job", a=1, b=2), use("job", b=2, a=1)) == {("repeats", "job"): 1}
    assert found(use("job", "running"), use("job", "done")) == {}
    compacted = transcript(use("job"), use("job"))
    compacted.responses[1].starts_anew = True
    assert profile_of([compacted]).waste == []


def test_searches_for_a_servers_tools():
    [waste] = waste_of(own("ToolSearch", query="select:mcp__ci__jobs"), use("jobs"))
    assert (waste.kind, waste.calls) == ("tool_search", 1)
    assert "`jobs`" in waste.fix
    assert found(own("ToolSearch", query="select:WebFetch"), use("jobs")) == {}


def test_the_waste_of_another_server_is_left_out():
    other = [ToolUse("wiki", each.call, each.reply) for each in (use("page"), use("page"))]
    assert profile_of([transcript(use("jobs"), *other)], "ci").waste == []


@pytest.mark.parametrize("cached", [True, False])
def test_a_repeat_costs_what_the_bill_would_lose_without_it(cached):
    text = " cat" * 100
    once = [use("job", text), use("other", text)]
    twice = [use("job", text), use("job", text), use("other", text)]
    with_it, without = (profile_of([transcript(*steps, cached=cached)]) for steps in (twice, once))
    [waste] = with_it.waste
    extra = with_it.billed.cost_usd - without.billed.cost_usd
    assert waste.saves_usd == waste.cost_usd == pytest.approx(extra, rel=0.05)


def test_parallel_calls_share_their_request_and_a_batch_still_returns_the_data():
    def steps():
        return use("jobs", json.dumps(IDS)), [use("log", " cat" * 100, job=one) for one in IDS]

    [parallel] = waste_of(*steps())
    assert parallel.cost_usd == pytest.approx(10_200 * READ + 600 * WRITE + 210 * OUTPUT, rel=0.03)
    assert parallel.saves_usd == pytest.approx(2 * 70 * (OUTPUT + WRITE), rel=0.15)
    listing, logs = steps()
    [in_turn] = waste_of(listing, *logs)
    assert in_turn.saves_usd - parallel.saves_usd == pytest.approx(2 * 10_200 * READ, rel=0.1)


def test_a_request_that_was_needed_anyway_is_not_charged():
    [waste] = waste_of(use("job"), [use("job"), use("other")])
    assert waste.cost_usd < 10_000 * READ


CALLS = [
    lambda: replaced(page=2),
    lambda: own("Read", path="/p/s/tool-results/jobs-1.txt"),
    lambda: own("ToolSearch", query="jobs"),
    lambda: use("jobs", json.dumps(IDS)),
    lambda: use("jobs", "more", page=2),
    lambda: use("jobs", "no such page", True, page=2),
    *[lambda one=one: use("log", one, job=one) for one in IDS],
]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(CALLS), min_size=1, max_size=3), min_size=1, max_size=8))
def test_the_kinds_add_up_to_no_more_than_the_calls_and_the_bill(steps):
    profile = profile_of([transcript(*[[make() for make in step] for step in steps])])
    assert sum(one.calls for one in profile.waste) <= sum(map(len, steps))
    assert sum(one.cost_usd for one in profile.waste) <= profile.billed.cost_usd - 10_000 * WRITE
    assert all(0 <= one.saves_usd <= one.cost_usd for one in profile.waste)


def session(folder, result, is_error=False):
    call = {"type": "tool_use", "id": "1", "name": "mcp__ci__jobs", "input": {"limit": 500}}
    block = {"type": "tool_result", "tool_use_id": "1", "content": result, "is_error": is_error}
    messages = [("user", "?"), ("assistant", [call]), ("user", [block]), ("assistant", "Done.")]
    lines = [json.dumps({"type": role, "message": {"content": said}}) for role, said in messages]
    (folder / "s.jsonl").write_text("\n".join(lines))
    return profile_of(read_all([folder / "s.jsonl"]))


@pytest.mark.parametrize("is_error", [False, True])
@pytest.mark.parametrize(
    ("notice", "size"),
    [
        (SAVED, "312,004 characters"),
        (REDACTED, "312,004 characters"),
        ("Error: result (312,004 characters across 9 lines) exc", "312,004 characters"),
        ("<persisted-output>\nOutput too large (64.2KB). Full output saved to: [gone]", "64.2 KB"),
        ('MCP tool "jobs" response (31250 tokens) exceeds maximum allowed', "31,250 tokens"),
    ],
)
def test_a_notice_is_known_by_its_opening(tmp_path, notice, size, is_error):
    profile = session(tmp_path, notice, is_error)
    assert [(one.replaced, one.stated_size) for one in profile.clipped] == [(1, size)]
    assert [one.path for one in profile.tools[0].fields] == ["(notice)"]
    text = " ".join(terminal(profile_report(profile), 200).split())
    assert size in text
    assert "default and maximum for `limit`" in text


def test_a_servers_error_is_no_notice_and_has_no_fields(tmp_path):
    profile = session(tmp_path, "Error: result (of the build) is missing", is_error=True)
    assert profile.clipped == []
    assert [one.path for one in profile.tools[0].fields] == ["(error)"]


@pytest.mark.parametrize(
    ("shown", "size"),
    [
        ("a" * 200 + "…900 tokens truncated…" + "b" * 200, "about 1,000 tokens"),
        ("a" * 50 + "... [900 characters omitted] ..." + "b" * 50, "about 1,000 characters"),
    ],
)
def test_a_clip_tells_the_size_by_what_it_left_out(shown, size):
    assert str(notice_in(shown).size) == size
