"""Reading the data in a reply's text."""

import csv
import io
import json

import pandas as pd
import pytest
import toon_format
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.replies.canonical import canonical
from assay.replies.paths import leaves, spell
from assay.replies.read import read
from assay.replies.reply import Reply

ROWS = [{"id": "007", "v": "1.10"}, {"id": "no", "v": "2024-01-02"}]
TABLE = "| id | v |\n|:--|--:|\n| 007 | 1.10 |\n| `no` | 2024-01-02 |\n"
CSV = "id,v\n007,1.10\nno,2024-01-02\n"
TOON = '[2]{id,v}:\n  "007","1.10"\n  no,2024-01-02'
SPELLINGS = [
    ("json", json.dumps(ROWS, indent=1)),
    ("jsonl", "\n".join(map(json.dumps, ROWS))),
    ("csv", CSV),
    ("csv", CSV.replace(",", ";")),
    ("tsv", CSV.replace(",", "\t")),
    ("toon", TOON),
    ("yaml", "- id: 007\n  v: 1.10\n- id: no\n  v: 2024-01-02\n"),
    ("table", TABLE),
    ("records", "id: 007\nv: 1.10\nid: no\nv: 2024-01-02"),
    ("records", "- **id**: 007\n- **v:** 1.10\n\n- **id**: no\n- **v:** 2024-01-02"),
]
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def values(data):
    return {steps: canonical(value) for steps, value in leaves(data)}


@pytest.mark.parametrize(("format", "text"), SPELLINGS)
def test_each_format_gives_the_same_rows_alone_or_among_words(format, text):
    assert (read(text).format, read(text).data, read(text).prose) == (format, ROWS, "")
    assert read("\ufeff" + text.replace("\n", "\r\n")).data == ROWS
    for gap in ("\n", "\n\n"):
        among = f"Found 2 rows:{gap}{text.strip()}{gap}That is all, for now."
        assert read(among).data == ROWS
        assert read(among).prose == "Found 2 rows:\nThat is all, for now."
        assert read(among).source == among


@pytest.mark.parametrize(
    "text",
    [
        "Hello, world\nGoodbye, all",
        "Note: this is a sentence.",
        "The causes are these:\n- heat\n- dust",
        "- milk\n- eggs",
        "See [1] and [the guide](guide.md), or {this}.",
        "a.py,changed\nb.py,changed",
        "id,v\n1,2\n3,4,5",
        "rows[3]{id,v}:\n  1,a\n  2,b",
        '[\n  {"id": 1},\n  {"id": 2},\n  {"id',
        '```python\nx = {"a": 1}\n```',
        '```yaml\n- main [ref=e1]:\n  - link "Home" [ref=e2]:\n    - /url: /\n```',
        "## Ada\nrole: admin\nteam: a\n\n## Bob\nrole: guest\nteam: b",
        "[" * 150 + "]" * 150,
        "[" * 100_000,
        "a: " + "[" * 100_000,
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1}\n- *a{n}\n- *a{n}\n" for n in range(60)),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_in_doubt_or_past_a_limit_stays_text(text):
    assert (read(text).format, read(text).data, read(text).prose) == ("text", None, text)


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("title: Fix #12\nby: &co", {"title": "Fix #12", "by": "&co"}),
        ("- Page URL: http://a/\n- Page Title: A", {"Page URL": "http://a/", "Page Title": "A"}),
        ('Made {"id": 5} for you.', {"id": 5}),
        ('Here:\n```json\n{"id": 5}\n```\n', {"id": 5}),
        ("a: &x [1]\nb: *x", {"a": [1], "b": [1]}),
        ("| Field | Value |\n|-|-|\n| a | x\\|y<br>z |", {"a": "x|y\nz"}),
        (f"## Open (2)\n{TABLE}\n## Shut (2)\n{TABLE}", {"Open": ROWS, "Shut": ROWS}),
    ],
)
def test_data_is_read_whole(text, data):
    assert read(text).data == data


cells = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(10**12), 10**12),
    st.floats(-1e9, 1e9).map(lambda number: round(number, 6)),
    st.text("ab 01,:#|-\"'\n\\é[{*&", max_size=12),
)
tables = st.lists(st.fixed_dictionaries({"id": cells, "full_name": cells}), min_size=1, max_size=4)


@quick
@given(tables)
def test_what_encoders_write_is_read_back(rows):
    written = io.StringIO()
    writer = csv.DictWriter(written, ["id", "full_name"])
    writer.writeheader()
    writer.writerows(rows)
    tabs = pd.DataFrame(rows, dtype=object).to_csv(sep="\t", index=False)
    for text in (written.getvalue(), tabs):
        assert values(read(text).data) == values(rows)
    for data in (rows, {"rows": rows, "page": {"next": rows[0]["id"]}}):
        for text in (toon_format.dumps(data), yaml.safe_dump(data, sort_keys=False)):
            assert values(read(text).data) == values(data)


@quick
@given(st.lists(st.sampled_from([text for _, text in SPELLINGS] + list('\n\n`|:-# "{[') + ["```"])))
def test_the_parts_of_any_text_join_to_give_it(pieces):
    assert read("".join(pieces)).source == "".join(pieces)


def test_a_reply_has_its_blocks_read_apart_and_its_structured_copy():
    blocks = [{"type": "text", "text": text} for text in ("Two rows.", *map(json.dumps, ROWS))]
    reply = Reply({"result": {"content": blocks, "structuredContent": {"rows": ROWS}}})
    assert (reply.parsed["text"].data, reply.parsed["text"].prose) == (ROWS, "Two rows.")
    assert reply.parsed["text"].source == reply.text
    assert reply.parsed["structured"].data == {"rows": ROWS}


@pytest.mark.parametrize(
    ("data", "paths"),
    [
        ({"issues": [{"by": "a"}, {"by": "b"}]}, {"issues[].by"}),
        ([{"sha256": 1, "p95": []}], {"[].sha256", "[].p95"}),
        ({"issues": {"ISS-1": {"by": "a"}, "17": {"by": "b"}}}, {"issues[].by"}),
        ({name: {"age": 1} for name in "abcdefgh"}, {"[].age"}),
    ],
)
def test_paths_name_fields_and_not_rows(data, paths):
    assert {spell(steps) for steps, _ in leaves(data)} == paths


def test_spellings_of_one_value_agree_and_others_do_not():
    groups = [[5, 5.0, "5", "5.0"], [True, "true", "True"], [None, "", [], "null"], [1e-7, "1e-7"]]
    groups += [[1], ["007"], [7], ["1.10"], [1.1], [0], [False], [2**60], [2**60 + 1]]
    spelt = [{canonical(value) for value in group} for group in groups]
    assert all(len(spellings) == 1 for spellings in spelt)
    assert len(set.union(*spelt)) == len(groups)
