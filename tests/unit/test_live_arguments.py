"""Taking a recorded id or cursor from the live reply."""

import json

import pytest
import toon_format
import yaml

from assay.engine.diff.live import bind
from assay.replies.reply import Reply
from assay.spec.plans.steps import Step
from assay.spec.plans.templates import TemplateError, render

OLD = {
    "issues": [
        {"id": "0a1b2c3d", "title": "Fix the login", "owner": {"id": "aaaa1111"}},
        {"id": "4e5f6a7b", "title": "Write the guide", "owner": {"id": "bbbb2222"}},
    ],
    "next_cursor": "b2Zmc2V0OjI=",
}
ROWS = [
    {"id": "11aa22bb", "title": "Fix the login", "owner": {"id": "cccc3333"}},
    {"id": "33cc44dd", "title": "Write the guide", "owner": {"id": "dddd4444"}},
]
CURSOR = "c3RhcnQ6OTk="
NEW = {"issues": ROWS, "next_cursor": CURSOR}
CSV = "id,title\n11aa22bb,Fix the login\n33cc44dd,Write the guide\n"


def reply(data):
    text = data if isinstance(data, str) else json.dumps(data)
    return Reply({"result": {"content": [{"type": "text", "text": text}]}})


def bound(recorded, args, question=""):
    plan = [Step(call="list"), Step(call="get", args=args)]
    return bind(plan, [reply(recorded), None], question)


def live(recorded, args, now):
    first, second = bound(recorded, args)
    return second.args_in({first.name: reply(now)})


def without(key):
    return [{name: value for name, value in row.items() if name != key} for row in ROWS]


def renamed(key):
    return [{key: row["id"], "title": row["title"], "owner": row["owner"]} for row in ROWS]


@pytest.mark.parametrize(
    "now",
    [
        NEW,
        toon_format.dumps(NEW),
        yaml.safe_dump(NEW),
        f"{CSV}\nNext cursor: {CURSOR}",
        f"{CSV}\nThere are more. Pass the cursor {CURSOR} for them.",
        f"- Fix the login (11aa22bb)\n- Write the guide (33cc44dd)\nMore with cursor={CURSOR}",
        {"data": {"items": ROWS[::-1]}, "page": {"nextCursor": CURSOR}},
        {"issues": renamed("key"), "next": CURSOR},
        {"issues": renamed("issue_id"), "cursor": CURSOR},
        {"issues": without("title"), "next_cursor": CURSOR},
        {"issues": {row["id"]: {"title": row["title"]} for row in ROWS}, "next_cursor": CURSOR},
        NEW | {"issues": [row | {"title": row["title"][:8] + "…"} for row in ROWS[::-1]]},
    ],
)
def test_the_value_is_found_however_the_reply_is_encoded(now):
    args = {"id": "4e5f6a7b", "page": {"cursor": "b2Zmc2V0OjI="}, "limit": 2}
    assert live(OLD, args, now) == {"id": "33cc44dd", "page": {"cursor": CURSOR}, "limit": 2}


@pytest.mark.parametrize(
    ("args", "now"),
    [
        ({"id": "4e5f6a7b"}, NEW | {"issues": without("id")}),
        ({"id": "4e5f6a7b"}, NEW | {"issues": ROWS[:1]}),
        ({"id": "0a1b2c3d"}, NEW | {"issues": ROWS[1:]}),
        ({"id": "0a1b2c3d"}, "There are two issues."),
        ({"cursor": "b2Zmc2V0OjI="}, {"issues": ROWS, "request_id": "cmVxdWVzdDE="}),
        ({"cursor": "b2Zmc2V0OjI="}, NEW | {"next_cursor": None}),
    ],
)
def test_no_other_value_stands_in_for_one_that_is_gone(args, now):
    with pytest.raises(TemplateError, match="the reply has no"):
        live(OLD, args, now)


def test_a_number_stays_a_number_when_a_table_gives_it():
    old = [{"number": 7, "title": "One"}, {"number": 8, "title": "Two"}]
    assert live(old, {"number": 8}, "number,title\n21,One\n22,Two\n") == {"number": 22}


def test_an_id_is_found_among_words():
    assert live("Made note n_4f2a9c.", {"note": "n_4f2a9c"}, "Saved n_77be01") == {
        "note": "n_77be01"
    }


def test_what_the_caller_knew_stays_as_it_was_written():
    assert bound(OLD, {"id": "0a1b2c3d"}, "What is 0a1b2c3d?")[1].args == {"id": "0a1b2c3d"}
    assert bound({"total": 2}, {"id": 2, "limit": 2})[1].args == {"id": 2, "limit": 2}
    plan = [Step(call=tool, args={"id": "0a1b2c3d"}) for tool in ("make", "get")]
    assert bind(plan, [reply(OLD), None]) == plan


def test_a_template_can_be_written_by_hand():
    context = {"found": reply(f"{CSV}\nnext_cursor: {CURSOR}")}
    assert render("{{ found | value_at('issues[].id', row=-1) }}", context) == "33cc44dd"
    assert render("{{ found | value_at('next_cursor') }}", context) == CURSOR
    with pytest.raises(TemplateError, match="takes a reply"):
        render("{{ found.text | value_at('id') }}", context)
