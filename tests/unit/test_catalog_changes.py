"""Which edits of a tool's arguments can refuse a call that used to work."""

import pytest

from assay.judge.changes.catalog import catalog_changes, lookalikes
from assay.judge.changes.record import Changes, Dropped, merge

TEXT = {"type": "string"}
OPTIONAL = {"anyOf": [TEXT, {"type": "null"}]}


def tool(required=(), name="t", **arguments):
    schema = {"properties": arguments, "required": list(required)}
    definitions = {"State": {"enum": ["a", "b"]}, "Loop": {"$ref": "#/$defs/Loop"}}
    return {"name": name, "inputSchema": schema | {"$defs": definitions}}


@pytest.mark.parametrize(
    ("before", "after", "breaking"),
    [
        (tool(a=TEXT), tool(), [("a", "removed")]),
        (tool(a=TEXT), tool(["a"], a=TEXT), [("a", "required")]),
        (tool(), tool(["a"], a=TEXT), [("a", "required")]),
        (tool(), tool(a=TEXT), []),
        (tool(), tool(a={"properties": {"b": TEXT}, "required": ["b"]}), []),
        (tool(a={"properties": {"b": TEXT}}), tool(a={}), [("a.b", "removed")]),
        (tool(a=OPTIONAL), tool(a=TEXT), []),
        (tool(a={"type": "integer"}), tool(a={"type": "number"}), []),
        (tool(a={"type": "number"}), tool(a={"type": "integer"}), [("a", "narrowed")]),
        (tool(a=TEXT), tool(a={"enum": ["a"]}), [("a", "narrowed")]),
        (tool(a={"$ref": "#/$defs/State"}), tool(a={"enum": ["b", "a", "c"]}), []),
        (tool(a={"$ref": "#/$defs/State"}), tool(a={"const": "a"}), [("a", "narrowed")]),
        (tool(a={"items": TEXT}), tool(a={"items": {"enum": ["a"]}}), [("a[]", "narrowed")]),
        (tool(a={"maximum": 100}), tool(a={"maximum": 50}), [("a", "narrowed")]),
        (tool(a={"$ref": "#/$defs/Loop"}), tool(a=True), []),
        (tool(), tool(name="u"), [(None, "removed")]),
        (tool(), tool(["page.size"], **{"page.size": TEXT}), [("page.size", "required")]),
        (tool(**{"ids[]": TEXT}), tool(), [("ids[]", "removed")]),
        (tool(), tool(["a"]), [("a", "required")]),
        (tool(), tool(a={"properties": {"b.c": TEXT}, "required": ["b.c"]}), []),
    ],
)
def test_edits_that_break_callers(before, after, breaking):
    edits = catalog_changes(([before], ""), ([after], "")).edits
    assert [(edit.argument, edit.change) for edit in edits if edit.breaks] == breaking


def drop(path, **more):
    return Dropped(tool="list_issues", path=path, count=2, of=3, sample="x", **more)


@pytest.mark.parametrize(
    ("path", "name", "argument", "alike"),
    [
        ("issues[].id", "get_issue", "id", True),
        ("[].id", "comment", "issueId", True),
        ("issues[].id", "get_user", "id", False),
        ("issues[].author.id", "get_issue", "issue_id", False),
        ("issues[].author_id", "get_issue", "id", False),
        ("issues[].project_id", "get_project", "id", True),
        ("issues[].milestone", "close", "milestone", True),
    ],
)
def test_a_dropped_field_that_looks_like_a_required_argument(path, name, argument, alike):
    assert bool(list(lookalikes([drop(path)], {name: tool([argument])}))) == alike


def test_a_drop_that_one_case_needs_is_needed_in_the_suite():
    first = Changes(dropped=[drop("id", cases=["a"])], called=["x"], offered=["x", "y", "z"])
    second = Changes(dropped=[drop("id", cases=["b"], needed=True)], called=["y"])
    merged = merge([first, second])
    [only] = merged.dropped
    assert (only.needed, only.count, only.of, only.cases) == (True, 4, 6, ["b", "a"])
    assert merged.uncovered == ["z"]
