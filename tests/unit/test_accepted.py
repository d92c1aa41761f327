"""An acceptance covers one finding as it was seen, on the branch that added it."""

from dataclasses import replace

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from test_diff_findings import CHANGED, NEEDED, REMOVED, REQUIRED, cost, drop, found, terminal

from assay.base.errors import AssayError
from assay.judge import accepted
from assay.judge.changes.record import Changes, Problem
from assay.judge.changes.replies import compare_replies
from assay.replies.reply import Reply

BASE = "1a2b3c4"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "accepted.yaml"


def judged(result, file, on_base=""):
    return replace(result, accepted=accepted.read(file, on_base, BASE))


def accept(result, file, on_base="", against=BASE):
    accepted.add(file, judged(result, file, on_base).findings, against)
    return judged(result, file, on_base)


def between(before, after):
    old, new = (
        Reply({"result": {"content": [{"type": "text", "text": t}]}}) for t in (before, after)
    )
    changes = Changes()
    compare_replies(changes, "list", [[old]], [[new]])
    return found(dropped=changes.dropped, changed=changes.changed)


def test_accepting_clears_all_but_a_needed_value_and_a_broken_call(file):
    meant = found({"a": cost(1, 1.3)}, [REMOVED, REQUIRED], dropped=[drop()], changed=[CHANGED])
    assert accept(meant, file).exit == 0
    assert "Accepted: 5 changes" in terminal(judged(meant, file))
    assert yaml.safe_load(file.read_text())["findings"][-2] == {
        "rule": "value-dropped",
        "tool": "list_issues",
        "path": "issues[].assignee",
        "seen": "list_issues issues[].assignee (4 of 4): was ana",
        "size": 4,
        "against": BASE,
    }
    assert accept(found(dropped=[NEEDED]), file).exit == 1
    assert accept(found(broken=[Problem(tool="a", reason="no")]), file).exit == 1
    file.write_text(f"dropped: {{list_issues: ['{NEEDED.path}']}}")
    assert judged(found(dropped=[NEEDED]), file).exit == 1


@pytest.mark.parametrize(
    ("before", "meant", "smaller", "others"),
    [
        ("a\nb\nc\nd", "a\nb", "a\nb\nc", ["a", "c\nd", ""]),
        ("[1, 2, 3, 4]", "[1, 2]", "[1, 2, 4]", ["[1]", "[3, 4]", "[]"]),
        ('{"a": "long", "b": 1}', '{"a": "lo", "b": 1}', None, ['{"a": "x", "b": 1}', '{"b": 1}']),
        ('{"mail": "a@b.c"}', '{"email": "a@b.c"}', None, ['{"cc": "a@b.c"}']),
    ],
)
def test_it_allows_nothing_larger_and_nothing_else(file, before, meant, smaller, others):
    assert between(before, meant).exit == 3
    assert accept(between(before, meant), file).exit == 0
    assert judged(between(before, smaller or before), file).exit == 0
    assert {judged(between(before, other), file).exit for other in others} == {3}


def test_an_accepted_rise_allows_no_higher_one(file):
    assert accept(found({"one": cost(1, 1.2)}), file).exit == 0
    assert judged(found({"one": cost(1, 1.25)}), file).exit == 1


@pytest.mark.parametrize("text", ["", "dropped: {list_issues: ['issues[].assignee']}\n"])
def test_an_entry_that_the_base_has_is_spent(file, text):
    file.write_text(text)
    loss = found(dropped=[drop()])
    assert accept(loss, file).exit == 0
    assert not text or file.read_text() == text
    merged = file.read_text()
    assert judged(loss, file, merged).exit == 3
    assert accept(loss, file, merged, against="9f8e7d6").exit == 0


def test_against_a_release_only_what_was_accepted_against_it_counts(file):
    loss = found(dropped=[drop()])
    accept(loss, file, against="npm:tracker@1.0.0")
    for release, code in (("npm:tracker@1.0.0", 0), ("npm:tracker@1.1.0", 3)):
        assert replace(loss, accepted=accepted.read(file, None, release)).exit == code


def test_a_released_file_passes_the_branch_that_added_it(file):
    file.write_text(
        "catalog: {close_issue: [removed], search: [project required]}\n"
        "changed: {get_issue: body}\n"
        "dropped: {list_issues: [stats.km, stats.stops]}\n"
    )
    drops = [drop(f"stats.{name}", within="stats") for name in ("km", "stops", "hours")]
    meant = found(edits=[REMOVED, REQUIRED], dropped=drops[:2], changed=[CHANGED])
    assert judged(meant, file).exit == 0
    assert judged(found(dropped=drops), file).exit == 3


@pytest.mark.parametrize(
    "text", ["dropped: {list_issues: ['issues[]']}", "dropped: {search: ['issues[].assignee']}"]
)
def test_an_entry_accepts_only_what_it_names(file, text):
    file.write_text(text)
    result = judged(found(dropped=[drop()]), file)
    assert result.exit == 3 and "Not used" in terminal(result)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "# Why\r\n",
        "---\n# Why\n",
        "findings:  # Why\n",
        "findings: []  # Why\n",
        "findings:\r\n  - {rule: value-changed, tool: a}  # Why\r\n",
        "dropped: {list_issues: [url]}  # Why\n",
    ],
)
def test_accepting_keeps_comments_and_entries(file, text, encoding):
    file.write_bytes(text.encode(encoding))
    before = accepted.read(file, "", BASE)
    after = accept(found(dropped=[drop()]), file)
    assert after.exit == 0
    assert (after.accepted.entries[:-1], after.accepted.places) == (before.entries, before.places)
    assert "# Why" in file.read_text(encoding)


AWKWARD = st.sampled_from(["", "007", "1.10", "null", "nUll", "tRue", "<<", "*", "[].a", "a: b"])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(tool=AWKWARD | st.text(max_size=6), path=AWKWARD | st.text(max_size=6))
def test_whatever_is_accepted_is_read_back(tmp_path_factory, tool, path):
    file = tmp_path_factory.mktemp("accepted") / "accepted.yaml"
    assert (
        accept(found(dropped=[drop(path, tool, marks=["123e45"])]), file, against="1234567").exit
        == 0
    )


def test_a_credential_in_a_path_is_accepted_alone_and_not_written(file):
    one, other = (found(dropped=[drop(f"keys.sk_live_{digit * 20}")]) for digit in "12")
    assert accept(one, file).exit == 0
    assert "sk_live" not in file.read_text()
    assert judged(other, file).exit == 3


def test_a_misspelt_key_is_named_with_its_line(file):
    file.write_text("# Why\ndroped:\n  a: [b]\n")
    with pytest.raises(AssayError, match=r"accepted\.yaml:2: .*Did you mean 'dropped'"):
        accepted.read(file, "", BASE)
