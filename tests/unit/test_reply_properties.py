"""Change any one part of a reply, and there is a finding. Chain equivalences, and there is none."""

import base64
import copy
import csv
import io
import json
import random

import pytest
import toon_format
import yaml

from assay.judge.changes.record import Changes
from assay.judge.changes.replies import compare_replies
from assay.judge.evidence import Replayed
from assay.judge.rules import findings_on
from assay.replies.reply import Reply

WORDS = ["amber", "birch", "cedar", "dune", "elm", "fern", "grove", "heath", "iris", "juniper"]
NAMES = ["due_date", "owner_name", "total_count", "is_open", "unit_price", "short_title", "state"]


def levels(before, after):
    changes = Changes(replayed=1)
    compare_replies(changes, "tool", *([[Reply({"result": each})]] for each in (before, after)))
    return {finding.level for finding in findings_on(Replayed(changes))}


def phrase(chance, size=3):
    return " ".join(chance.sample(WORDS, size))


def rows_of(chance, depth=0):
    makers = [
        lambda: chance.randrange(1000),
        lambda: chance.randrange(1, 400) / 8 + 0.0625,
        lambda: chance.random() < 0.5,
        lambda: phrase(chance, chance.randint(1, 3)),
    ]
    if depth:
        makers += [lambda: chance.sample(WORDS, 2), lambda: {"by": phrase(chance), "n": 7}]
        makers.append(lambda: rows_of(chance, depth - 1))
    columns = {name: chance.choice(makers) for name in chance.sample(NAMES, chance.randint(2, 4))}
    return [
        {"id": f"K-{n + 10}"} | {name: make() for name, make in columns.items()}
        for n in range(chance.randint(2, 4))
    ]


def prose_of(chance):
    lines = []
    for section in range(2):
        lines.append(f"## Part {WORDS[section]}")
        lines += [
            f"- {phrase(chance)} {section}{n} is **{n}**" for n in range(chance.randint(2, 3))
        ]
    return lines


def text(value):
    return {"type": "text", "text": value}


def parts_of(chance):
    """A result whose data and lines are not yet spelt."""
    data = base64.b64encode(chance.randbytes(30)).decode()
    return {
        "data": {"found": rows_of(chance, 1), "page": 1},
        "lines": prose_of(chance),
        "structuredContent": {"items": rows_of(chance, 1)},
        "blocks": [
            {"type": "image", "mimeType": "image/png", "data": data},
            {"type": "audio", "mimeType": "audio/wav", "data": data[8:]},
            {"type": "resource_link", "uri": "file:///a/1.txt", "name": "one"},
            {"type": "resource", "resource": {"uri": "file:///b.pdf", "blob": data[4:]}},
        ],
        "annotations": {"audience": ["user", "assistant"], "priority": 0.5},
        "_meta": {"shard": 3},
    }


def result_of(parts):
    texts = [json.dumps(parts.get("data", {})), "\n".join(map(str, parts.get("lines", [])))]
    blocks = [text(each) | {"annotations": parts.get("annotations")} for each in texts]
    kept = {key: parts[key] for key in ("structuredContent", "_meta") if key in parts}
    return {"content": [*blocks, *parts.get("blocks", [])], **kept}


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def other(value, chance):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return chance.choice([value + 1, value + 1e-9, -value - 1, str(value)])
    return chance.choice([value[:-1] + "#", "not " + value, value.swapcase()])


def harm(parts, chance):
    """Changes, drops, renames, repeats or moves one thing."""
    holder, key = chance.choice(list(places(parts)))
    value, way = holder[key], chance.choice(["change", "drop", "rename or move", "repeat"])
    if way == "change" and not isinstance(value, dict | list):
        holder[key] = other(value, chance)
    elif way == "rename or move" and isinstance(holder, dict) and holder is not parts:
        holder[f"former_{key}"] = holder.pop(key)
    elif way == "rename or move" and isinstance(holder, list) and key:
        holder[key - 1], holder[key] = value, holder[key - 1]
    elif way == "repeat" and isinstance(holder, list):
        holder.insert(key, value)
    else:
        del holder[key]


@pytest.mark.parametrize("seed", range(8))
def test_any_one_change_needs_review(seed):
    chance = random.Random(seed)
    for _ in range(100):
        parts = parts_of(chance)
        harmed = copy.deepcopy(parts)
        harm(harmed, chance)
        assert "review" in levels(result_of(parts), result_of(harmed)), (parts, harmed)


def test_one_block_of_several_cannot_be_hidden_from_the_model():
    blocks = [text("Rows: 41"), text("Two shards did not answer.")]
    hidden = [blocks[0], blocks[1] | {"annotations": {"audience": ["user"]}}]
    assert "review" in levels({"content": blocks}, {"content": hidden})


def test_a_new_field_must_be_the_same_in_both_copies():
    def result(in_text, in_copy):
        data = {"id": 7}
        return {"content": [text(json.dumps(data | in_text))], "structuredContent": data | in_copy}

    assert levels(result({}, {}), result({"paid": True}, {"paid": True})) == {"note"}
    assert "review" in levels(result({}, {}), result({"paid": True}, {"paid": False}))


def respelt(rows, spell):
    return [{spell(name): value for name, value in row.items()} for row in rows]


def as_csv(rows, delimiter):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def as_table(rows):
    cells = ([row[name] for name in rows[0]] for row in rows)
    lines = [rows[0], ["---"] * len(rows[0]), *cells]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


OF_ROWS = [
    lambda rows: [dict(reversed(row.items())) for row in rows],
    lambda rows: [dict(sorted(row.items())) for row in rows],
    lambda rows: respelt(rows, lambda name: name.title().replace("_", "")),
    lambda rows: respelt(rows, lambda name: name.upper().replace("_", "-")),
    lambda rows: [{name: value for name, value in row.items() if value != ""} for row in rows],
]
WRAPPERS = [
    lambda rows: rows,
    lambda rows: {"found": rows},
    lambda rows: {"data": {"found": rows, "errors": []}},
    lambda rows: {"found": [{"node": row} for row in rows]},
    lambda rows: {"found": {name: [row[name] for row in rows] for name in rows[0]}},
    lambda rows: {"head": list(rows[0]), "found": [[row[n] for n in rows[0]] for row in rows]},
]
FORMATS = [
    json.dumps,
    lambda data: json.dumps(data, indent=2),
    lambda data: f"```json\n{json.dumps(data)}\n```",
    yaml.safe_dump,
    toon_format.dumps,
]
TABLES = [as_table, lambda rows: as_csv(rows, ","), lambda rows: as_csv(rows, "\t")]
OF_LINES = [
    lambda lines: [line.replace("**", "") for line in lines],
    lambda lines: [line.replace("- ", "* ", 1) for line in lines],
    lambda lines: [line.replace("## ", "### ", 1) for line in lines],
    lambda lines: [f"\x1b[1m{line}\x1b[0m" for line in lines],
    lambda lines: [f"{line}  \r" for line in lines],
    lambda lines: [f"\n{line}" if "#" in line else line for line in lines],
]


def chained(value, steps, chance):
    for step in chance.sample(steps, chance.randint(0, len(steps))):
        value = step(value)
    return value


@pytest.mark.parametrize("seed", range(4))
def test_chains_of_equivalences_need_none(seed):
    chance = random.Random(seed)
    for _ in range(100):
        rows, lines = [row | {"note": ""} for row in rows_of(chance)], prose_of(chance)
        alike = chained(rows, OF_ROWS, chance)
        spelt = chance.choice(TABLES)(alike)
        if chance.random() < 0.7:
            spelt = chance.choice(FORMATS)(chance.choice(WRAPPERS)(alike))
        for before, after in [
            (json.dumps({"found": rows}), spelt),
            ("\n".join(lines), "\n".join(chained(lines, OF_LINES, chance))),
        ]:
            found = levels(
                {"content": [text(before)]}, {"content": [text(after)], "isError": False}
            )
            assert found <= {"note"}, (before, after)
