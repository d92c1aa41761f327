"""The plan interpreter, and the record of which copies its templates read."""

from dataclasses import FrozenInstanceError

import pytest

from assay.replies.reply import Call, Reply
from assay.spec.plans.interpreter import Plan, TooManyPages
from assay.spec.plans.reads import Reads
from assay.spec.plans.steps import Step
from assay.spec.plans.templates import TemplateError, check, render, watching

PAGED = {
    "call": "list",
    "as": "page",
    "args": {"after": "{{ page.data.next if page else none }}"},
    "pages": {"while": "{{ page.data.next is not none }}", "max": 3},
}


def reply(**data):
    return Reply(
        {"result": {"content": [{"type": "text", "text": "hi"}], "structuredContent": data}}
    )


def failure():
    return Reply({"result": {"isError": True}})


def follow(steps, replies, until_error=False):
    """Returns the calls made, and what templates know afterwards."""
    plan = Plan([Step(**step) for step in steps], {}, until_error)
    calls = []
    for answer in replies:
        calls.append(plan.call)
        plan.advance(answer)
    assert plan.call is None
    return calls, plan.context


def test_a_call_uses_an_earlier_reply_and_keeps_its_type():
    steps = [
        {"call": "find", "as": "found"},
        {"call": "get", "args": {"id": "{{ found.data.id }}"}},
    ]
    calls, _ = follow(steps, [reply(id=7), reply()])
    assert calls == [Call("find", {}), Call("get", {"id": 7})]


def test_a_recovery_runs_only_after_an_error():
    steps = [{"call": "try", "as": "r"}, {"call": "recover", "as": "r", "when": "{{ r.error }}"}]
    assert follow(steps, [reply(n=1)])[1]["r"].data == {"n": 1}
    assert follow(steps, [failure(), reply(n=2)])[1]["r"].data == {"n": 2}


def test_each_calls_for_every_item():
    step = {"call": "get", "as": "r", "each": ["a", "b"], "args": {"id": "{{ item }}"}}
    calls, context = follow([step], [reply(n=1), reply(n=2)])
    assert [call.args for call in calls] == [{"id": "a"}, {"id": "b"}]
    assert render("{{ r.pages | map(attribute='data.n') }}", context) == [1, 2]


def test_each_of_nothing_makes_no_call():
    _, context = follow([{"call": "get", "as": "r", "each": []}], [])
    assert context["r"].pages == []


def test_each_needs_a_list():
    with pytest.raises(TemplateError, match="must give a list"):
        follow([{"call": "get", "each": "{{ 3 }}"}], [])


def test_pages_start_afresh_for_each_item_and_end_at_an_error():
    replies = [reply(next=5), failure(), reply(next=9), reply(next=None)]
    calls, context = follow([PAGED | {"each": [1, 2]}], replies)
    assert [call.args["after"] for call in calls] == [None, 5, None, 9]
    assert context["page"].pages == replies


def test_pages_are_bounded():
    follow([PAGED], [reply(next=1), reply(next=2), reply(next=None)])
    with pytest.raises(TooManyPages, match="after 3 pages"):
        follow([PAGED], [reply(next=1), reply(next=2), reply(next=3)])


def test_a_probe_stops_at_its_first_error():
    calls, _ = follow([{"call": "first"}, {"call": "second"}], [failure()], until_error=True)
    assert calls == [Call("first", {})]


def test_a_reply_cannot_be_changed():
    with pytest.raises(FrozenInstanceError):
        reply().message = {}


@pytest.mark.parametrize(
    ("template", "copies"),
    [
        ("{{ r.error }}", [set(), set()]),
        ("{{ r.text }}", [set(), {"text"}]),
        ("{{ r['data'] }}", [set(), {"structured"}]),
        ("{{ r | attr('text') }}", [set(), {"text"}]),
        ("{{ r.pages[0].text }} {{ r.data }}", [{"text"}, {"structured"}]),
        ("{{ r.pages | map(attribute='data') }}", [{"structured"}, {"structured"}]),
        ("{{ r.text if false else 1 }}", [set(), set()]),
    ],
)
def test_reads_are_told_apart_even_for_equal_replies(template, copies):
    replies = [reply(n=1), reply(n=1)]
    _, context = follow([{"call": "get", "as": "r", "each": [1, 2]}], replies)
    reads = Reads(replies)
    with watching(reads.note):
        render(template, context)
    assert reads.copies() == copies


def test_data_without_structured_content_is_read_from_the_text():
    plain = Reply({"result": {"content": [{"type": "text", "text": "[1]"}]}})
    reads = Reads([plain])
    with watching(reads.note):
        assert render("{{ r.data }}", {"r": plain}) == [1]
    assert reads.copies() == [{"text"}]


def test_only_watched_templates_count_as_reading():
    both = reply(n=1)
    reads = Reads([both])
    with watching(reads.note):
        assert (both.text, both.data) == ("hi", {"n": 1})
    assert render("{{ r.text }}", {"r": both}) == "hi"
    assert reads.copies() == [set()]


@pytest.mark.parametrize(
    ("template", "problem"),
    [
        ("{{ a }} and {{ {'k': {'l': b}} }}", "'b' is not defined"),
        ("{{ a }} and {{ '}} {{' ~ b }}", "'b' is not defined"),
        ("{{ a }} and {{ a.z }}", "'a' has no 'z'"),
        ("{{ a }} and {{ a", "broken template '{{ a }} and"),
    ],
)
def test_each_expression_in_a_text_is_checked(template, problem):
    with pytest.raises(TemplateError, match=problem):
        check(template, {"a": ["y"]})
