"""What a reshape makes of a reply, in each format and in both copies."""

import csv
import io
import json
import random

import jsonschema
import pytest
import toon_format
import yaml
from pydantic import ValidationError

from assay.replies.reply import Reply
from assay.replies.reshape.apply import apply, matched_paths
from assay.replies.reshape.model import Reshape
from assay.replies.reshape.output_schema import with_fitting_schema

ISSUES = [
    {
        "id": "A-1",
        "title": "Crash, then | hang",
        "owner": {"name": "Ada", "url": "u/1"},
        "due": None,
    },
    {"id": "A-2", "title": 'Say "hi"\ntwice', "owner": {"name": "Bo", "url": "u/2"}, "due": 3},
]
DATA = {"total": 2, "issues": ISSUES}


def reply(*texts, structured=None, **more):
    result = {"content": [{"type": "text", "text": text} for text in texts], **more}
    if structured is not None:
        result["structuredContent"] = structured
    return Reply({"jsonrpc": "2.0", "id": 1, "result": result})


def cut(given, **settings):
    return apply(Reshape(**settings), reply(given) if isinstance(given, str) else given)


def random_data(chance, depth=0):
    kind = chance.randrange(3 if depth > 3 else 0, 7) if depth else chance.randrange(3)
    if kind < 2:
        return {
            key: random_data(chance, depth + 1)
            for key in chance.sample("abcé", chance.randrange(5))
        }
    if kind == 2:
        return [random_data(chance, depth + 1) for _ in range(chance.randrange(4))]
    return chance.choice([None, "", 0, False, 1.5, 'a "b", {c}: [d]\\', "ü\n|", "\ud83d"])


def without(data, steps):
    if isinstance(data, list) and steps[0] == "[]":
        return [without(row, steps[1:]) for row in data] if steps[1:] else []
    if isinstance(data, dict) and steps[0] in data:
        if steps[1:]:
            return data | {steps[0]: without(data[steps[0]], steps[1:])}
        return {key: value for key, value in data.items() if key != steps[0]}
    return data


@pytest.mark.parametrize(
    "style",
    [{}, {"indent": 2}, {"indent": "\t", "ensure_ascii": False}, {"separators": (",", ":")}],
)
def test_dropping_a_path_gives_what_the_server_would_have_written(style):
    chance = random.Random(1)
    changed = 0
    for _ in range(400):
        data = {"a": random_data(chance), "b": random_data(chance)}
        steps = [chance.choice("ab"), *chance.choices(["a", "é", "[]"], k=chance.randrange(3))]
        path = ".".join(steps).replace(".[]", "[]")
        found = cut(reply(json.dumps(data, **style), structured=data), drop=[path])
        assert found.text == json.dumps(without(data, steps), **style)
        assert found.structured == without(data, steps)
        changed += found.structured != data
    assert changed > 100


def test_every_format_takes_any_data():
    chance = random.Random(2)
    for _ in range(150):
        data = random_data(chance)
        for format in ("json", "csv", "toon", "markdown", "yaml"):
            assert cut(json.dumps(data), format=format).data == data


def test_numbers_escapes_and_words_around_the_data_keep_their_spelling():
    text = 'Found:\r\n```json\r\n{ "x" : 1,\r\n  "p" : 1.10, "q": "\\u00e9\\/" }\r\n```\r\nDone.'
    assert cut(text, drop=["x"]).text == text.replace('"x" : 1,\r\n  ', "")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"id": 1, "url": "u"}\n{"id":2,"url":"v"}\n', '{"id": 1}\n{"id":2}\n'),
        ('id;url;name\n1;u;"a;b"\n2;v;c\n', 'id;name\n1;"a;b"\n2;c\n'),
        ('"id","url"\r\n"1","u"\r\n"2","v"\r\n', '"id"\r\n"1"\r\n"2"\r\n'),
        ("id\turl\tname\n1\tu\ta\n2\tv\tb", "id\tname\n1\ta\n2\tb"),
        ("| id  | url |\n|-----|-----|\n| 1   | u   |\n", "| id  |\n|-----|\n| 1   |\n"),
        ("id | url | n\n--|--|--\n1 | u | a\\|b", "id | n\n--|--\n1 | a\\|b"),
        ("[2]{id,url}:\n  1,u\n  2,v", "[2]{id}:\n  1\n  2"),
        ("- id: 1\n  url: u\n- id: 2\n  url: v\n", "- id: 1\n- id: 2\n"),
        ("**id**: 1\n**url**: u\n\n**id**: 2\n**url**: v", "**id**: 1\n\n**id**: 2"),
    ],
)
def test_a_dropped_column_leaves_the_servers_format(before, after):
    assert cut(before, drop=["[].url"]).text == after


def test_keep_rows_and_empties():
    text = json.dumps(DATA)
    assert cut(text, keep=["issues[].owner.name", "total"], rows={"issues[]": 1}).data == {
        "total": 2,
        "issues": [{"owner": {"name": "Ada"}}],
    }
    assert cut(text, keep=["issues[].owner"], drop=["issues[].owner.url"]).data == {
        "issues": [{"owner": {"name": "Ada"}}, {"owner": {"name": "Bo"}}]
    }
    sparse = {"a": 0, "b": False, "c": "", "d": {"e": None, "f": []}, "g": [None, 1]}
    assert cut(json.dumps(sparse), drop_empty=True).data == {"a": 0, "b": False, "g": [None, 1]}


def test_a_map_by_id_is_spelt_as_rows():
    text = json.dumps({"ISS-1": {"a": 1, "b": 2}, "ISS-2": {"a": 3, "b": 4}})
    assert cut(text, drop=["[].a"], rows={"[]": 1}).data == {"ISS-1": {"b": 2}}


def test_other_readers_get_the_data_back():
    both = reply(json.dumps(DATA, indent=2), structured=DATA)
    assert cut(both, format="JSON").text == json.dumps(DATA, separators=(",", ":"))
    assert cut(both, format="json").structured == DATA
    assert cut(both, format="yaml").structured is None
    assert yaml.safe_load(cut(both, format="yaml").text) == DATA
    assert toon_format.loads(cut(both, format="toon").text) == DATA
    head, table = cut(both, format="csv").text.split("\n\nissues:\n")
    assert head == "total: 2"
    assert list(csv.reader(io.StringIO(table))) == [
        ["id", "title", "owner.name", "owner.url", "due"],
        ["A-1", "Crash, then | hang", "Ada", "u/1", ""],
        ["A-2", 'Say "hi"\ntwice', "Bo", "u/2", "3"],
    ]
    assert "| A-1 | Crash, then \\| hang | Ada | u/1 |  |" in cut(both, format="markdown").text


def test_data_that_only_the_structured_copy_had_moves_to_the_text():
    summary, written = cut(reply("Found two.", structured=DATA), format="yaml").texts
    assert (summary, yaml.safe_load(written)) == ("Found two.", DATA)
    assert yaml.safe_load(cut(reply('{"total": 2}', structured=DATA), format="yaml").text) == DATA


@pytest.mark.parametrize("path", ["[].id", "result[].id"])
@pytest.mark.parametrize("count", [1, 2])
def test_one_path_reaches_both_copies_of_the_python_sdks_list(path, count):
    rows = ISSUES[:count]
    sent = reply(*map(json.dumps, rows), structured={"result": rows})
    found = cut(sent, keep=[path])
    assert list(map(json.loads, found.texts)) == [{"id": row["id"]} for row in rows]
    assert found.structured == {"result": [{"id": row["id"]} for row in rows]}
    assert cut(sent, keep=[path], format="csv").texts == ["id\nA-1\nA-2"[: 2 + 4 * count]]
    assert len(cut(sent, rows={"[]": 1}).texts) == 1


@pytest.mark.parametrize("key", ["result", "content"])
def test_a_structured_copy_that_quotes_the_text_follows_it(key):
    text = json.dumps(DATA)
    assert cut(reply(text, structured={key: text}), keep=["total"]).structured == {
        key: '{"total": 2}'
    }


@pytest.mark.parametrize("key", ["result", "content"])
def test_a_path_leads_into_json_that_a_string_holds(key):
    text = json.dumps(DATA, indent=1)
    wrapped = cut(reply(text, structured={key: text}), drop=[f"{key}.issues"])
    assert (wrapped.text, wrapped.structured) == ('{\n "total": 2\n}', {key: wrapped.text})
    data = {"status": 200, "body": text}
    nested = cut(reply(json.dumps(data), structured=data), drop=["body.issues"])
    assert json.loads(nested.text) == nested.structured == {"status": 200, "body": wrapped.text}


def test_errors_prose_and_images_pass():
    failed = reply(json.dumps(DATA), isError=True)
    refused = Reply({"id": 1, "error": {"code": 1, "message": "no"}})
    for sent in (failed, refused, reply("Nothing was found."), reply("[" * 5000), reply("")):
        assert cut(sent, keep=["total"], format="csv") is sent
    image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    embedded = {"type": "resource", "resource": {"uri": "a:b", "text": json.dumps(DATA)}}
    found = cut(Reply({"result": {"content": [image, embedded]}}), keep=["total"])
    assert (found.blocks[0], found.text) == (image, '{"total": 2}')


def test_paths_that_match_are_told_from_those_that_do_not():
    reshape = Reshape(drop=["issues[].due", "issue[].id"], keep=["issues"], rows={"issues": 5})
    assert matched_paths(reshape, reply(json.dumps(DATA))) == {"issues[].due", "issues"}
    nested = Reshape(drop=["issues[].owner", "issues[].owner.url"])
    assert matched_paths(nested, reply(json.dumps(DATA))) == set(nested.drop)


def test_the_output_schema_accepts_what_is_delivered_and_still_checks_types():
    row = {"oneOf": [{"required": ["id"]}, {"required": ["sha"]}]}
    schema = {
        "required": ["total", "issues"],
        "properties": {
            "required": {"type": "string"},
            "issues": {"minItems": 2, "items": {"$ref": "#/$defs/row"}},
        },
        "$defs": {"row": row},
    }
    reshape = Reshape(drop=["total", "issues[].id"], rows={"issues[]": 1})
    delivered = apply(reshape, reply(structured=DATA)).structured
    fitting = with_fitting_schema({"outputSchema": schema}, reshape)["outputSchema"]
    assert not jsonschema.Draft202012Validator(schema).is_valid(delivered)
    assert jsonschema.Draft202012Validator(fitting).is_valid(delivered)
    assert not jsonschema.Draft202012Validator(fitting).is_valid({"required": 1})
    assert with_fitting_schema({"outputSchema": schema}, Reshape(format="csv")) == {}


def test_a_reshape_must_do_something():
    with pytest.raises(ValidationError, match="give one or more of"):
        Reshape()
