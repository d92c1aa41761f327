"""Two replies are compared by their values: no spelling is a loss, and no loss is missed."""

import csv
import io
import json
from datetime import UTC, datetime

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.replies.compare import Differences, compare
from assay.replies.compare.order import REORDERED, asks_for_order
from assay.replies.read import read

PEOPLE = ["ana", "bo", "cy"]
ISSUES = [
    {
        "id": f"ISS-{4821 + n}",
        "title": title,
        "author": PEOPLE[n % 3],
        "assignee": PEOPLE[(n + 1) % 3],
        "is_locked": n == 2,
        "comment_count": n * 2,
        "hours": 1.25 + n,
    }
    for n, title in enumerate(
        ["Login fails", "Slow search, again", "Typo", "Crash on save", "Leak"]
    )
]


def diff(before, after, **options):
    """Compares replies given as text or data. A tuple holds repeats."""

    def parsed(side):
        replies = side if isinstance(side, tuple) else (side,)
        return [read(r if isinstance(r, str) else json.dumps(r)) for r in replies]

    return compare(parsed(before), parsed(after), **options)


def lost(before, after, **options):
    found = diff(before, after, **options)
    return {f"-{d.path}": d.count for d in found.dropped} | {
        f"~{d.path}": d.count for d in found.changed
    }


def as_csv(rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def as_table(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def as_sentences(rows):
    return "\n".join("* " + " / ".join(f"{k} is {v}" for k, v in row.items()) for row in rows)


def without(rows, name):
    return [{key: value for key, value in row.items() if key != name} for row in rows]


def grouped(rows):
    groups = {}
    for row in rows:
        groups.setdefault(row.get("author"), []).extend(without([row], "author"))
    return groups


ENCODERS = {
    "sorted": lambda rows: json.dumps({"issues": rows}, sort_keys=True, indent=1),
    "bare": lambda rows: rows,
    "wrapped": lambda rows: {"data": {"items": rows}, "ok": True},
    "quoted": lambda rows: {"result": json.dumps(rows)},
    "csv": as_csv,
    "table": as_table,
    "yaml": lambda rows: yaml.safe_dump({"issues": rows}),
    "lines": lambda rows: "\n".join(map(json.dumps, rows)),
    "headed": lambda rows: {"columns": list(rows[0]), "rows": [list(r.values()) for r in rows]},
    "lists": lambda rows: [list(rows[0]), *(list(row.values()) for row in rows)],
    "columns": lambda rows: {key: [row[key] for row in rows] for key in rows[0]},
    "camel": lambda rows: [{k.title().replace("_", ""): v for k, v in r.items()} for r in rows],
    "short": lambda rows: [{k[:4]: v for k, v in r.items()} for r in rows],
    "nested": lambda rows: [{"fields": row, "note": None} for row in rows],
    "keyed": lambda rows: {row["id"]: without([row], "id")[0] for row in rows},
    "grouped": grouped,
    "groups": lambda rows: [{"author": a, "issues": g} for a, g in grouped(rows).items()],
}


def test_a_random_id_may_take_a_shorter_form():
    assert lost(({"id": "a8f3k2a8f3k2"}, {"id": "b7g1l9b7g1l9"}), {"id": "c6h0"}) == {}


@pytest.mark.parametrize("encode", ENCODERS.values(), ids=ENCODERS)
def test_another_encoding_loses_nothing_either_way(encode):
    assert lost({"issues": ISSUES}, encode(ISSUES)) == {}
    assert lost(encode(ISSUES), {"issues": ISSUES, "ok": True}) == {}
    assert set(diff({"issues": ISSUES}, encode(ISSUES)).unsure) <= {REORDERED}


@pytest.mark.parametrize("encode", [*ENCODERS.values(), as_sentences], ids=[*ENCODERS, "text"])
def test_a_loss_is_named_through_any_encoding(encode):
    before = {"issues": ISSUES}
    for name in ("assignee", "is_locked", "comment_count"):
        assert lost(before, encode(without(ISSUES, name))) == {f"-issues[].{name}": 5}
    assert lost(before, encode(ISSUES[:3])) == {"-issues[]": 2}


ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "author": st.sampled_from(PEOPLE),
            "assignee": st.sampled_from(PEOPLE),
            "locked": st.booleans(),
            "votes": st.integers(0, 5),
        }
    ),
    min_size=2,
    max_size=12,
).map(
    lambda rows: [{"id": f"ISS-{n + 10}"} | dict(sorted(row.items())) for n, row in enumerate(rows)]
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(ROWS, st.sampled_from(sorted(ENCODERS)), st.sampled_from(["assignee", "locked", "votes"]))
def test_any_table_is_kept_until_one_cell_or_field_is_touched(rows, encoder, name):
    encode = ENCODERS[encoder]
    assert lost({"issues": rows}, encode(rows)) == {}
    assert lost({"issues": rows}, encode(without(rows, name)))
    other = {"assignee": "dee", "locked": not rows[0]["locked"], "votes": rows[0]["votes"] + 1}
    assert lost({"issues": rows}, encode([rows[0] | {name: other[name]}, *rows[1:]]))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda n, row: {"title": row["title"][:8]}, {"~[].title": 3}),
        (lambda n, row: {"hours": round(row["hours"])}, {"~[].hours": 5}),
        (lambda n, row: {"hours": row["hours"] * 60}, {"~[].hours": 5}),
        (lambda n, row: {"title": ISSUES[n - 1]["title"]}, {"~[].title": 5}),
        (lambda n, row: {"title": None} if n == 1 else {}, {"-[].title": 1}),
        (
            lambda n, row: {"author": row["assignee"], "assignee": row["author"]},
            {"~[].author": 5, "~[].assignee": 5},
        ),
    ],
)
def test_changed_values_are_counted_by_path(change, expected):
    assert lost(ISSUES, [row | change(n, row) for n, row in enumerate(ISSUES)]) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"user": {"login": "ana", "id": 77}}, {"user": "ana"}, {"-user.id": 1}),
        ({"a": 1, "b": None, "c": [], "d": ""}, {"a": 1.0}, {}),
        ({"author": "ana", "assignee": "ana"}, {"author": "ana"}, {"-assignee": 1}),
        ({"author": "ana", "assignee": "ana"}, {"auth": "ana"}, {"-assignee": 1}),
        ({"id": 7, "locked": False}, {"id": 7, "draft": False}, {"-locked": 1}),
        ({"from": "a", "to": "b"}, {"data": {"from": "b", "to": "a"}}, {"~from": 1, "~to": 1}),
        ({"owner": None}, {"owner": "ana"}, {"~owner": 1}),
        ({"labels": [{"name": "bug"}, {"name": "ui"}]}, {"labels": ["ui", "bug"]}, {}),
        ({"labels": ["bug", "ui"]}, {"labels": "bug;ui"}, {}),
        ({"labels": "bug, ui"}, {"labels": ["bug", "ui"]}, {}),
        ({"labels": ["bug", "ui"]}, {"labels": "bug"}, {"-labels[]": 1}),
        ({"labels": ["bug", "ui"]}, {"labels": []}, {"-labels[]": 2}),
        (ISSUES[0], [ISSUES[0]], {}),
        ([ISSUES[0]], ISSUES[0], {}),
        (ISSUES[0], [{"Field": k, "Value": v} for k, v in ISSUES[0].items()], {}),
        ({"open": 3, "closed": 4}, {"open": 4, "closed": 3}, {"~open": 1, "~closed": 1}),
        ({"x": [1, 2, 3], "y": [*"cba"]}, {"x": [1, 2, 3], "y": [*"abc"]}, {"~y[]": 2}),
        ({"at": "2021-03-04T05:06:07Z"}, {"at": "2021-03-04T05:06:07.000+00:00"}, {}),
        ({"at": "2021-03-04T05:06:07Z"}, {"at": "2021-03-04T05:06:00Z"}, {"~at": 1}),
        ({"code": "if a:\n  b"}, {"code": "if a: b"}, {"~code": 1}),
        (
            [{"id": 5, "repo": "x/y"}, {"id": 6, "repo": "x/y"}],
            {"repo": "x/y", "rows": [{"id": 5}, {"id": 6}]},
            {},
        ),
        (
            [{"id": "A", "tags": ["x"]}, {"id": "B", "tags": ["y"]}, {"id": "C", "tags": ["y"]}],
            [{"id": "A", "tags": ["x"]}, {"id": "B", "tags": ["x"]}, {"id": "C", "tags": ["y"]}],
            {"~[].tags[]": 1},
        ),
    ],
)
def test_shapes(before, after, expected):
    assert lost(before, after) == expected


def test_a_sample_shows_where_long_values_part_and_the_values_stay_whole():
    body = "word " * 100 + "end"
    (change,) = diff({"body": body}, {"body": body[:-3] + "fin"}).changed
    assert change.before.endswith("end") and change.after.endswith("fin")
    assert len(change.before) < 90 and change.values == (body,)
    (rows,) = diff(ISSUES, ISSUES[:4]).dropped
    assert (rows.count, rows.of) == (1, 5) and "ISS-4825" in rows.values


def test_what_varies_is_checked_for_presence_and_type():
    def reply(n, **more):
        return {"request": f"req_{n}x", "ms": n, "note": f"Found 3 in {n} ms", "total": 3} | more

    before = (reply(11), reply(12), reply(13))
    assert lost(before, reply(14)) == {}
    assert lost(before, reply(14, request=None)) == {"-request": 1}
    assert lost(before, reply(14, ms="slow")) == {"~ms": 1}
    assert lost(before, reply(14, note="Found 2 in 14 ms")) == {"~note": 1}
    assert lost(before, (reply(14), reply(15, total=2))) == {"~total": 1}


def test_one_varying_row_does_not_excuse_the_others():
    def reply(load, disk):
        return [{"k": "load", "v": load}, {"k": "disk", "v": disk}, {"k": "cores", "v": 2}]

    assert lost((reply(11, 80), reply(12, 80)), reply(13, 80)) == {}
    assert lost((reply(11, 80), reply(12, 80)), reply(13, 8)) == {"~[].v": 1}


def test_rows_that_come_and_go_are_not_missed():
    before = (ISSUES, ISSUES[3::-1])
    assert lost(before, ISSUES[:4][::2] + ISSUES[1:4:2]) == {}
    assert lost(before, ISSUES[:3]) == {"-[]": 1}


@pytest.mark.parametrize("form", ['{{"at": "{}"}}', "It is {} by the clock."])
def test_a_coarse_clock_may_tick_after_the_baseline(form):
    first, later = form.format("2026-01-05T10:15Z"), form.format("2026-01-05T10:16Z")
    assert lost((first, first), (first, later)) == {}
    assert lost(first, later, when=datetime(2026, 1, 5, 10, 15, tzinfo=UTC).timestamp()) == {}
    assert lost(first, later, when=datetime(2026, 3, 1, tzinfo=UTC).timestamp())


def test_builds_may_name_themselves():
    before, after = ({"v": v, "log": f"/builds/{v}/log"} for v in ("1.2.0", "1.3.0"))
    assert lost(before, after, builds=[("1.2.0", "1.3.0")]) == {}
    assert lost(before, after) == {"~v": 1, "~log": 1}


def test_text_is_compared_by_its_words():
    text = "Ana owes Bo -5 euros.\nThe build passed."
    assert diff(text, "**Ana** owes Bo -5 euros\n\nThe build passed") == diff(text, text)
    assert lost(text, "Ana owes Bo -5 euros.") == {"-(text)": 1}
    assert lost(text, text.replace("-5", "5")) == {"~(text)": 1}
    other = "Bo owes Ana -5 euros.\nThe build passed."
    assert lost(text, other) == {} and diff(text, other).unsure


def test_varying_words_in_text_must_still_be_there():
    before = ("Saved as a81f in 12 ms", "Saved as 77c0 in 9 ms")
    assert diff(before, "Saved as 03be in 10 ms") == diff("", "")
    assert lost(before, "Saved as in ms")


def test_text_against_data_is_kept_but_unsure():
    for before, after in [
        (ISSUES, as_sentences(ISSUES)),
        ("ana 41 \nbo 52", [{"name": "ana", "age": 41}, {"name": "bo", "age": 52}]),
    ]:
        assert lost(before, after) == {} and diff(before, after).unsure


@pytest.mark.parametrize(
    ("before", "after", "path"),
    [
        (ISSUES[::-1], ISSUES, "~[]"),
        ({"steps": ["stop", "copy"]}, {"steps": ["copy", "stop"]}, "~steps[]"),
        ({"point": [52.1, 13.4]}, {"point": [13.4, 52.1]}, "~point[]"),
        (ISSUES[:2], as_csv(ISSUES), "~[]"),
        (ISSUES, ISSUES + ISSUES[:1], "~[]"),
        ({"issues": []}, {"issues": ISSUES}, "~issues[]"),
        ({"total": 5}, {"total": "5"}, "~total"),
        ({"owner": None, "n": 1}, {"owner": "none", "n": 1}, "~owner"),
        ({"size_bytes": 5}, {"size_kb": 5}, "~size_bytes"),
        ({"is_valid": True}, {"is_invalid": True}, "~is_valid"),
        ({"uptime": 99.95}, {"uptime": 100}, "~uptime"),
        (({"id": "a8f3"}, {"id": "b7g1l"}), {"id": "undefined"}, "~id"),
        (({"jobs": ["a8", "b7", "c6"]}, {"jobs": ["d5"]}), {"jobs": []}, "-jobs[]"),
        ("The file is safe.", "The file is not safe.", "~(text)"),
        ("The file is not safe.", "The file is safe.", "-(text)"),
        ("ana has 5 items\nbo has 7 items", "ana has 7 items\nbo has 5 items", "~(text)"),
        ("- [x] one\n- [ ] two", "- [ ] one\n- [x] two", "~(text)"),
        ("x = a + b", "x = a - b", "~(text)"),
        ("@@ -1 +1 @@\n-old\n+new", "@@ -1 +1 @@\nold\nnew", "~(text)"),
        ("if a:\n    b()\nc()", "if a:\n    b()\n    c()", "~(text)"),
        ({"result": as_csv(ISSUES)}, {"result": as_table(ISSUES[:4])}, "-[]"),
    ],
)
def test_a_regression_that_keeps_most_values_is_reported(before, after, path):
    assert list(lost(before, after)) == [path]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (ISSUES, ISSUES[::-1]),
        ({"ana": 11, "bo": 22}, {"cy": 11, "dee": 22}),
        ("- list\n  - item one", "- list\n- item one"),
        ("See /a/b.txt now", "See a/b.txt now"),
        ("#1 (open) Leak\n#2 (open) Typo", "#1 (open) Leak\n#2 (open) Typo\n#3 (closed) Crash"),
    ],
)
def test_what_may_or_may_not_matter_is_said_to_be_unsure(before, after):
    assert lost(before, after) == {} and diff(before, after).unsure


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (ISSUES, [row | {"url": f"/{row['id']}"} for row in ISSUES]),
        ({"result": json.dumps(ISSUES, indent=2)}, {"result": as_table(ISSUES)}),
        ({"result": "All done, at last"}, "All done, at last"),
        ([{"p": 1.5, "q": None}, {"p": 2, "q": "x"}], "p,q\n1.50,-\n2.00,x"),
        (({"top": [1, 2, 3]}, {"top": [3, 1, 2]}), {"top": [2, 1, 3]}),
        (({"jobs": ["a"]}, {"jobs": ["a", "b"]}), {"jobs": ["a", "b", "c"]}),
        ({"took": 0}, {"took": 1}),
        ("one two three\nfour five", "one two\nthree four five"),
        ("- a\n    - b is c", "* a\n  * b is c"),
        ("All done.", "All done.\nUse get_issue for more."),
    ],
)
def test_a_harmless_change_leaves_no_trace(before, after):
    assert diff(before, after) == Differences()


def test_order_counts_when_the_call_asks_for_one():
    assert asks_for_order("list_issues", ["sortBy"]) and asks_for_order("search_docs", [])
    assert not asks_for_order("get_order", ["order_id"])
    assert lost(ISSUES, ISSUES[::-1], is_ordered=True) == {"~[]": 1}
    assert lost("best hit\nworst hit", "worst hit\nbest hit", is_ordered=True) == {"~(text)": 1}


def test_lines_that_are_still_there_are_not_lost_with_their_neighbours():
    page = "### Page\n- Page URL: http://localhost/\n- Page Title: Orders\n"
    before = f"Open orders are low at http://localhost/\n\n{page}"
    after = f"{page}### Snapshot\nIn a file\n### Events\n- Log: a.log\n- Level: 2"
    assert read(before).data and not read(after).data
    assert lost(before, after) == {"-(text)": 1}


def test_an_edited_line_is_shown_with_what_it_became():
    line = "Stock is low for SKU-7731 on line {}"
    found = diff(line.format(4), f"One warning\n{line.format(5)}")
    assert [(d.before, d.after) for d in found.changed] == [(line.format(4), line.format(5))]
    assert not found.dropped


def test_a_line_break_that_was_spelt_out_is_no_word():
    assert not lost("It says 'Add line 3\\n'", "It says Add line 3")


@pytest.mark.parametrize(
    ("before", "after", "path", "of"),
    [
        ([[1, 2], [3, 4]], [[1, 2], [3, 5]], "[][]", 4),
        ({"by": {"ISS-1": "a", "ISS-2": "b"}}, {"by": {"ISS-1": "a", "ISS-2": "c"}}, "by[]", 2),
    ],
)
def test_a_scalar_in_a_nested_list_or_a_map_has_the_path_of_its_row(before, after, path, of):
    [changed] = diff(before, after).changed
    assert (changed.path, changed.count, changed.of) == (path, 1, of)
