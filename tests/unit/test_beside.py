"""Two texts side by side."""

import json
import random

import pytest

from assay.report.beside import MOST_ROWS, beside
from assay.report.parts import Equal, LinePair, Marked, Report
from assay.report.terminal import terminal


def printed(before, after):
    return terminal(Report("", [beside(before, after)]))


def side(texts, name):
    lines = (getattr(row, name) for row in texts.rows)
    return "\n".join("".join(line) for line in lines if line is not None)


@pytest.mark.parametrize("seed", range(40))
def test_each_side_is_its_own_text_and_only_equal_lines_are_unmarked(seed):
    draw = random.Random(seed)
    old, new = ("".join(draw.choices(["a", "b ", "\n", ",", "é"], k=seed * 2)) for _ in "ab")
    texts = beside(old, new, whole=True)
    assert (side(texts, "before"), side(texts, "after")) == (old, new)
    assert all(row.before == row.after for row in texts.rows if row.is_same)


def test_a_cut_after_a_blank_line_may_end_with_one():
    texts = beside("Found:\n\nHow to read this\n\none\ntwo", "Found:\n\none\ntwo", whole=True)
    changed = [row for row in texts.rows if not row.is_same]
    assert [row.after for row in changed] == [None, None]
    assert side(texts, "after") == "Found:\n\none\ntwo"


def test_minifying_marks_only_the_field_that_went():
    old, new = json.dumps({"id": 1.5, "owner": "ada"}, indent=4), '{"id":1.5}'
    assert printed(old, new).split("\n") == ["  {", '    "id": 1.5', '-   "owner": "ada"', "  }"]
    assert "Only the spacing" in printed('{"a": [ ]}', '{"a":[]}')


def test_a_number_keeps_its_spelling_and_only_the_changed_word_is_marked():
    assert printed('{"n":1.10}', '{"n":1.1}').split("\n")[1:3] == [
        '-   "n": 1.[-10-]',
        '+   "n": 1.{+1+}',
    ]


def test_an_edited_line_stays_beside_its_counterpart():
    rows = beside("Commit: 'abc'\nAuthor: 'Ada'", "\nCommit: abc\nAuthor: Ada").rows
    starts = [[line and line[0][:6] for line in (row.before, row.after)] for row in rows]
    assert starts == [[None, []], ["Commit"] * 2, ["Author"] * 2]


def test_a_long_equal_stretch_is_folded():
    lines = "".join(f"line {n}\n" for n in range(100))
    rows = beside(f"{lines}the old end", f"{lines}the new end").rows
    assert [type(row) for row in rows] == [Equal, *[LinePair] * 4] and rows[0].lines == 97
    assert [piece for piece in rows[-1].after if isinstance(piece, Marked)] == ["new"]


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_difference_deep_in_a_long_reply_is_found_and_the_cuts_are_told(gap):
    half = f"some words{gap}" * 30_000
    said = printed(f"{half}it is alpha {half}", f"{half}it is omega {half}")
    assert "[-alpha-]" in said and "{+omega+}" in said and len(said) < 10_000
    assert "The start is the same" in said and "The rest is left out" in said


def test_many_differences_are_cut_short():
    texts = beside(*("\n".join(f"{word} {n}" for n in range(5_000)) for word in ("old", "new")))
    assert len(texts.rows) == MOST_ROWS and "The rest is left out" in texts.note


@pytest.mark.parametrize(
    "form",
    [
        "see ghp_%s for more",
        '{"password":"%s"}',
        '[{"name":"API_KEY","value":"%s"}]',
        '{"result":"{\\"password\\": \\"%s\\"}"}',
    ],
)
def test_a_secret_is_masked_before_marks_can_split_it(form):
    old, new = "Zk3vQ8mXw1Lp7Rt5Yb2Nc9Hd4Fg6Js0AaUe1", "Pq7wE2rTy9Ui4Op1As6Df3Gh8Jk5Lz0XcVb2"
    said = printed(form % old, form % new)
    assert old[:8] not in said and new[:8] not in said and "What differs is masked" in said


def test_lines_that_recur_after_the_first_difference_are_not_paired_with_the_start():
    old, new = "top\n\n\nx\ny", "top\n\nx\ny"
    texts = beside(old, new, whole=True)
    assert (side(texts, "before"), side(texts, "after")) == (old, new)
    assert all(row.before == row.after for row in texts.rows if row.is_same)
