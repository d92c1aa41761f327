"""The tokens of a reply by field. Expected counts come from the tokenizer, on whole texts."""

import base64
import csv
import io
import json
import random
import struct

import pytest
import toktok
import toon_format
import yaml

from assay.cost.fields import add_up, fields_of, fields_of_blocks, traced, tree_of
from assay.replies.reply import Call
from assay.tasks.task import Task, ToolUse, one_at_a_time

WORDS = ["crash", "naïve", "東京", "🧠", 'say "hi"', "a,b", "x: y", "C:\\tmp", "{no", "]", "1.5"]


def count(text):
    return toktok.batch_count([text], "o200k_base")[0]


def as_csv(rows, delimiter=","):
    file = io.StringIO()
    writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def as_markdown(rows):
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join("| " + " | ".join(f"{cell!s:8}" for cell in line) + " |\n" for line in lines)


def minified(data):
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False)


def pretty(data):
    return json.dumps(data, indent=2)


# How to write some rows, and the path of a row.
FORMATS = {
    "minified": (lambda rows: minified({"issues": rows}), "issues[]"),
    "pretty": (lambda rows: pretty({"issues": rows}), "issues[]"),
    "crlf": (lambda rows: "\ufeff" + pretty(rows).replace("\n", "\r\n"), "[]"),
    "lines": (lambda rows: "\n".join(map(minified, rows)), "[]"),
    "blocks": (lambda rows: "\n".join(map(pretty, rows)), "[]"),
    "after a key": (lambda rows: f"found: {pretty(rows)}\nmore: no", "found[]"),
    "in text": (lambda rows: f"Found 3 of them, {minified(rows)}", "[]"),
    "fenced": (lambda rows: f"## Result\n```json\n{pretty(rows)}\n```\nDone.", "[]"),
    "in a string": (lambda rows: pretty({"n": 1, "out": minified(rows)}), "out[]"),
    "in two": (lambda rows: minified({"a": minified({"b": pretty(rows)})}), "a.b[]"),
    "map": (lambda rows: pretty({f"ISS-{row['id']}": row for row in rows}), "[]"),
    "csv": (as_csv, "[]"),
    "wrapped csv": (lambda rows: minified({"result": as_csv(rows)}), "result[]"),
    "tsv": (lambda rows: as_csv(rows, "\t"), "[]"),
    "markdown": (lambda rows: f"Issues:\n\n{as_markdown(rows)}\nThat is all.", "[]"),
    "toon": (lambda rows: toon_format.dumps({"issues": rows, "n": 1}), "issues[]"),
    "toon list": (lambda rows: toon_format.dumps([row | {"tags": ["a"]} for row in rows]), "[]"),
    "yaml": (lambda rows: yaml.safe_dump({"issues": rows}, allow_unicode=True), "issues[]"),
}


def rows_of(chance):
    def words(many):
        return " ".join(["word", *chance.choices(WORDS, k=many), "end"])

    return [
        {
            "note": chance.choice(["", "later"]),
            "id": 1000 + index,
            "body": words(chance.randint(60, 120)),
            "title": words(3),
            "state": chance.choice(["open", "closed"]),
        }
        for index in range(chance.randint(3, 20))
    ]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("seed", range(5))
def test_fields_add_up_and_a_large_one_has_what_dropping_it_saves(name, seed):
    write, row = FORMATS[name]
    rows = rows_of(random.Random(seed))
    text = write(rows)
    fields = fields_of(text)
    assert sum(field.tokens for field in fields.values()) == count(text)
    assert {f"{row}.{key}" for key in rows[0]} <= set(fields)
    without = write([{key: each[key] for key in each if key != "body"} for each in rows])
    assert fields[f"{row}.body"].tokens == pytest.approx(count(text) - count(without), rel=0.02)


def test_damaged_texts_still_add_up():
    chance = random.Random(0)
    for write, _ in list(FORMATS.values()) * 20:
        text = write([row | {"body": "a b"} for row in rows_of(chance)[:3]])
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text) + 1)
            put = chance.choice(["", "\n", "\r", '"', "|", "- ", "\\", "```\n", "\0", "\t", ": "])
            text = text[:at] + put + text[at + chance.choice([0, 1, 5, 10**6]) :]
        assert sum(field.tokens for field in fields_of(text).values()) == count(text), text


def test_keys_punctuation_and_indentation():
    field = fields_of('{\n    "state": "open",\n    "id": 1\n}')["state"]
    # `   `, ` "`, `state`, `":`, ` "`, `open`, `",\n`
    assert (field.tokens, field.keys, field.punctuation, field.indentation) == (7, 1, 4, 1)


SNAPSHOT = """### Page state
```yaml
- generic [ref=e1]:
  - link "Home" [ref=e2] [cursor=pointer]:
    - /url: /home
  - button "Buy" [ref=e13]
```
"""
PATCH = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n same\n-old words\n+new\n"
LOG = "2026-01-02 10:00:01 INFO started up\n2026-01-02 10:00:02 ERROR no disk\n"


@pytest.mark.parametrize(
    ("text", "path", "lines"),
    [
        (SNAPSHOT, "(text).Page state.button", '  - button "Buy" [ref=e13]\n'),
        (SNAPSHOT, "(text).Page state./url", "    - /url: /home\n"),
        ("Some words.\nTitle: Shop\nMore words.\nAnd more.", "(text).Title", "Title: Shop\n"),
        (PATCH, "(text).removed", "-old words\n"),
        (LOG, "(text).ERROR", "2026-01-02 10:00:02 ERROR no disk\n"),
        ("Hello\n## Usage\nRun it\n## Licence\nMIT\n", "(text).Usage", "## Usage\nRun it\n"),
        ("a:\n  b: |\n    c: d\n\n    - e\n  f: 1\n", "a.b", "  b: |\n    c: d\n\n    - e\n"),
        ("**Name**: Ann\n**Role**: cook\n**Age**: 3\n", "Role", "**Role**: cook\n"),
        ("| Field | Value |\n|---|---|\n| a | one |\n| b | two |\n", "a", "| a | one |\n"),
    ],
)
def test_lines_go_to_their_section_kind_or_key(text, path, lines):
    assert fields_of(text)[path].tokens == count(lines)


def test_paths_and_depth_are_bounded():
    names = ["".join(random.Random(n).choices("ghijklmnop", k=8)) for n in range(5000)]
    assert set(fields_of(minified(dict.fromkeys(names, 1)))) == {"(root)", "[]"}
    like = {name: {"size": 1} for name in names[:8]}
    assert "[].size" in fields_of(minified(like))
    assert max(len(field.steps) for field in fields_of("[" * 500 + "]" * 500).values()) <= 32
    total, texts = {}, [minified({name: 1}) for name in names[:2500]]
    for text in texts:
        add_up(total, fields_of(text))
    assert len(total) == 2001
    assert tree_of(total).tokens == sum(map(count, texts))


def test_the_tree_joins_a_list_with_its_rows_and_puts_the_largest_first():
    text = pretty({"n": 2, "issues": [{"id": 1, "user": {"bio": "long " * 50}}] * 2})
    tree = tree_of(fields_of(text), used={"issues[].id"})
    assert tree.tokens == count(text)
    assert [(node.name, node.used) for node in tree.walk()][1:] == [
        ("issues[]", True),
        ("user", False),
        ("bio", False),
        ("id", True),
        ("n", False),
    ]


def test_blocks_without_text_are_entries_of_their_own():
    png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 100, 100) + bytes(20)
    link = {"type": "resource_link", "uri": "file:///a.txt"}
    image = {"type": "image", "data": base64.b64encode(png).decode()}
    fields = fields_of_blocks([{"type": "text", "text": "hi"}, image, link])
    found = {path: field.tokens for path, field in fields.items()}
    assert found == {"(image)": 258, "(resource_link)": count(minified(link))}  # Gemini's least


def used(text, args, answer="", question=""):
    first, second = ToolUse("s", Call("a", {})), ToolUse("s", Call("b", args))
    task = Task(question, one_at_a_time([first, second]), answer)
    return next(used_of(fields_of(text)) for use, used_of in traced([task]) if use is first)


ISSUE = {
    "number": 1,
    "id": 48213,
    "url": "https://example.com/issues/48213",
    "title": 'Crash in "naïve" mode',
    "state": "open",
    "locked": True,
    "comments": 7,
    "assignee": "alice",
    "created": "2026-03-04T10:00:00Z",
    "body": "It is open since commit 9fceb02, says alice.",
}


@pytest.mark.parametrize("name", ["pretty", "in a string", "csv", "markdown", "toon", "yaml"])
@pytest.mark.parametrize(
    ("args", "answer", "expected"),
    [
        ({"page": 1, "all": True, "limit": 7}, "1. True.", ""),
        ({"state": "open"}, "", "state"),
        ({}, "It is open.", "state"),
        ({"issue_number": 1}, "", "number"),
        ({"id": "48213"}, "", "id"),
        ({"sha": "9fceb02"}, "", "body"),
        ({"user": "Alice"}, "", "assignee"),
        ({}, "See #1, with 7 comments.", "number comments"),
        ({}, "Its state is open.", "state"),
        ({}, '**Crash in "naïve" mode** is Alice\'s, since 2026-03-04.', "title assignee created"),
        ({}, "Malice in 2026, and 148213 more.", ""),
    ],
)
def test_used_fields(name, args, answer, expected):
    write, row = FORMATS[name]
    paths = used(write([ISSUE]), args, answer)
    assert paths == {f"{row}.{key}" for key in expected.split()}


@pytest.mark.parametrize("args", [{"project": "acme/shop"}, {"org": "acme", "repo": "shop"}])
def test_what_the_model_itself_passed_was_not_taken_from_the_reply(args):
    text = pretty({"url": "https://example.com/acme/shop", "owner": "alice"})
    use = ToolUse("s", Call("get", args))
    [(_, used_of)] = traced([Task("", one_at_a_time([use]), "Alice owns acme/shop.")])
    assert used_of(fields_of(text)) == {"owner"}


def test_a_reference_in_a_snapshot_is_used_but_not_what_the_question_gave():
    args, question = {"ref": "e13", "user": "alice"}, "What has alice got?"
    assert used(SNAPSHOT, args, question=question) == {"(text).Page state.button"}
    assert used(pretty(ISSUE), args, question=question) == set()
