"""Drafting finds arguments by itself, and writes cases that replay."""

import json
import runpy

import pytest
from helpers import SERVERS, write_files

from assay.base.errors import AssayError
from assay.engine.diff.drafting.advice import advice
from assay.engine.diff.drafting.explore import Explorer
from assay.engine.diff.drafting.finds import in_folder
from assay.engine.diff.drafting.settings import allow, check_values, give
from assay.engine.diff.drafting.writing import WORK, cases_of, first_file
from assay.replies.reply import Reply
from assay.spec.calls import CALLS, read_calls, read_only_tools
from assay.spec.diff_settings import SETTINGS, DiffSettings, read_settings
from assay.spec.plans.interpreter import Plan

TRACKER = runpy.run_path(str(SERVERS / "explorable.py"))
TOOLS, TEXT, NUMBER, tool = (TRACKER[name] for name in ("TOOLS", "TEXT", "NUMBER", "tool"))


class Draft:
    """Explores a function as if it were a server."""

    def __init__(self, folder, tools=TOOLS, answer=TRACKER["answer"], known=(), **values):
        self.answer = answer
        safe = read_only_tools(tools)
        self.explorer = Explorer([it for it in tools if it["name"] in safe], safe, values, known)
        self.made = []
        calls = self.explorer.explore()
        call = next(calls, None)
        while call:
            self.made.append(call)
            try:
                call = calls.send(self.reply(call))
            except StopIteration:
                call = None
        self.text = first_file(cases_of(self.explorer, [], []), tools, self.explorer)
        write_files(folder, {CALLS: self.text})
        self.cases = read_calls(folder, str(CALLS), DiffSettings())
        self.advice = " ".join(advice(self.explorer, [it["name"] for it in tools]))

    def reply(self, call):
        return Reply({"result": TRACKER["result_of"](call.tool, call.args, self.answer)})

    def replay(self, case):
        """Returns each call's arguments. Only a step with `may_fail` may be refused."""
        plan, made = Plan(self.cases[case].plan, {"scratch": WORK}, until_error=False), []
        while plan.call:
            made.append(plan.call.args)
            reply = self.reply(plan.call)
            assert plan.step.may_fail or not reply.error
            plan.advance(reply)
        return made


def test_a_chain_is_followed_to_the_row_that_has_something(tmp_path):
    draft = Draft(tmp_path)
    issue = {"project": "api", "issue_iid": 31}
    assert draft.replay("get_note") == [{}, issue, issue | {"note_id": "9001"}]
    assert all("value_at" in it for it in draft.cases["get_note"].plan[-1].args.values())
    assert draft.replay("search")[-1] == {"query": "Slow"}
    assert "close_issue" not in {call.tool for call in draft.made}
    assert all(case.if_read_only and draft.replay(name) for name, case in draft.cases.items())
    assert Draft(tmp_path).text == draft.text


def test_a_choice_a_second_page_and_an_unknown_id_get_cases(tmp_path):
    draft = Draft(tmp_path)
    assert draft.replay("list_issues-by-state") == [{"state": "closed"}]
    assert draft.replay("list_issues-page-2") == [{"limit": 1}, {"limit": 1, "cursor": "at-1"}]
    assert draft.replay("unknown-note_id")[-1]["note_id"] == "999999"
    assert [step.may_fail for step in draft.cases["unknown-note_id"].plan] == [False, True]


def test_the_value_that_is_asked_for_reaches_the_tool_in_its_type(tmp_path):
    draft = Draft(tmp_path)
    assert "Give `org` to reach 1 more: assay diff --draft --set org=VALUE" in draft.advice
    assert '#   - {call: get_team, args: {org: "<string>", size: "<integer>"}}' in draft.text
    given = Draft(tmp_path, org="acme", size="2")
    assert given.replay("get_team") == [{"org": "acme", "size": 2}]
    assert "Give" not in given.advice


@pytest.mark.parametrize(
    ("lister", "listing", "argument", "value"),
    [
        ("list_issues", "| id | title |\n|--|--|\n| ISS-48 | Slow |", "issue_id", "ISS-48"),
        ("list_issues", "Found 1 issue:\n- ISS-48: Slow search", "issue_id", "ISS-48"),
        ("list_issues", "Slow search (#48)", "issue_number", "48"),
        ("list_issues", "id,title\nISS-48,Slow\nISS-49,Stale", "id", "ISS-48"),
        ("git_log", "History:\nCommit: 'a5631b5'\nAuthor: <Ada>\n\nFix", "revision", "a5631b5"),
        ("git_log", "a5631b5 Fix login\n9f86d08 Add search", "sha", "a5631b5"),
        ("git_branch", "  fix\n* main", "branch_name", "main"),
        ("list_tables", "[{'name': 'orders', 'rows': None}]", "table", "orders"),
        ("catalog", json.dumps({"tables": ["orders"]}), "table_name", "orders"),
        ("ls", "[DIR] old\n[FILE] my notes.md", "file", "my notes.md"),
    ],
)
def test_a_value_is_found_in_any_format(tmp_path, lister, listing, argument, value):
    def answer(name, args):
        return listing if name == lister else {value: "All about it."}[args[argument]]

    draft = Draft(tmp_path, [tool("get_issue", **{argument: TEXT}), tool(lister)], answer)
    assert draft.replay("get_issue") == [{}, {argument: value}]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"examples": ["a: b\n{{ c }}"]}, "a: b\n{{ c }}"),
        ({"type": "string", "description": "A time zone, such as 'Asia/Tokyo'."}, "Asia/Tokyo"),
        ({"type": "integer", "minimum": 5}, 5),
        ({"type": "string", "format": "date"}, "2000-01-01"),
        ({"type": "array", "items": {"enum": ["x"]}}, ["x"]),
        ({"type": "object", "properties": {"a": {"const": 1}}, "required": ["a"]}, {"a": 1}),
    ],
)
def test_a_value_is_taken_from_the_schema(tmp_path, schema, value):
    draft = Draft(tmp_path, [tool("ask", what=schema)], lambda name, args: "Fine.")
    assert draft.replay("ask") == [{"what": value}]


def test_fixtures_give_paths_but_no_hidden_file(tmp_path):
    write_files(tmp_path, {"notes/.env": "A=b", "notes/plan.md": "Plant beans."})
    files = {f"{WORK}/notes/{name}": "Text." for name in (".env", "plan.md")}
    known = in_folder(tmp_path / "notes", f"{WORK}/notes")
    draft = Draft(tmp_path, [tool("read_file", path=TEXT)], lambda _, it: files[it["path"]], known)
    assert draft.cases["read_file"].plan[0].args == {"path": "{{ scratch }}/notes/plan.md"}


def test_many_values_of_the_wrong_kind_do_not_crowd_out_the_right_one(tmp_path):
    write_files(tmp_path, {f"notes/plan.{letter}": "Text." for letter in "abcdefghijklmnop"})
    found = {(f"{WORK}/notes", "*"): "plan.a"}
    tools = [tool("search_files", path=TEXT, pattern=TEXT)]
    known = in_folder(tmp_path / "notes", f"{WORK}/notes")
    draft = Draft(tmp_path, tools, lambda _, it: found[it["path"], it["pattern"]], known)
    assert draft.replay("search_files") == [{"path": f"{WORK}/notes", "pattern": "*"}]


@pytest.mark.parametrize(
    ("said", "is_reached"),
    [
        ("Issue {} was not found.", False),
        ("Error: the database is away", False),
        ('{{"error": "denied"}}', False),
        ("Issue {} is open.", True),
    ],
)
def test_an_error_that_is_not_flagged_is_no_reach(tmp_path, said, is_reached):
    def answer(name, args):
        return said.format(args["id"]) if args else [{"id": 4}]

    draft = Draft(tmp_path, [tool("list_issues"), tool("get_issue", id=NUMBER)], answer)
    assert ("get_issue" in draft.cases) == is_reached


def test_no_credential_is_written(tmp_path):
    tools = [tool("a", api_key={"default": "planted-secret"}), tool("b"), tool("c", password=TEXT)]
    draft = Draft(tmp_path, tools, lambda name, args: {"password": "planted-too"})
    assert list(draft.cases) == ["b"]
    assert "planted" not in draft.text
    with pytest.raises(AssayError, match="looks like a credential"):
        check_values({"password": "planted"})


def test_only_a_true_mark_gets_a_tool_called_and_a_name_stays_a_name(tmp_path):
    tools = [tool("get_a", read_only="false"), tool("x\nwipe: [{call: wipe}]", read_only=False)]
    draft = Draft(tmp_path, [*tools, {"name": "get_b"}])
    assert (draft.made, draft.cases) == ([], {})
    assert "get_b" in draft.advice
    assert "--allow 'get*'" in draft.advice


def test_patterns_and_values_are_checked_and_remembered(tmp_path):
    write_files(tmp_path, {SETTINGS: "values:\n  size: 2  # mine\n"})
    saved = read_settings(tmp_path)
    assert allow(tmp_path, saved, ["*_issue"], TOOLS, print) == {"get_issue", "close_issue"}
    assert give(tmp_path, saved, {"org": "007"}, TOOLS) == {"size": 2, "org": "007"}
    kept = read_settings(tmp_path)
    assert (kept.allow, kept.values) == (["*_issue"], {"size": 2, "org": "007"})
    assert "# mine" in (tmp_path / SETTINGS).read_text()
    with pytest.raises(AssayError, match="Did you mean 'project'"):
        give(tmp_path, saved, {"projct": "web"}, TOOLS)
    with pytest.raises(AssayError, match="neither side has a tool"):
        allow(tmp_path, saved, ["fetch_*"], TOOLS, print)
