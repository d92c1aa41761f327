"""From a transcript to the verdict on a cut, in a repository that has no commit."""

import json
import shutil
import subprocess

from helpers import PYTHON, SERVERS, assay, invoke, write_files

ROWS = [
    {"id": f"ord_{n * 7919}", "customer": f"Ada {n}", "history": f"Packed on day {n}, held. " * 30}
    for n in range(1, 13)
]


def write_stream(file, answer):
    def record(kind, block, **message):
        message |= {"role": kind, "content": [block]}
        return {"type": kind, "session_id": "s", "parent_tool_use_id": None, "message": message}

    model = {"model": "claude-sonnet-4-6", "usage": {"input_tokens": 15000, "output_tokens": 40}}
    call = {"type": "tool_use", "id": "t", "name": "mcp__shop__list_orders", "input": {}}
    reply = {"type": "tool_result", "tool_use_id": "t", "content": json.dumps({"orders": ROWS})}
    records = [
        {"type": "system", "subtype": "init", "session_id": "s", "tools": [call["name"]]},
        record("assistant", call, id="m1", **model),
        record("user", reply),
        record("assistant", {"type": "text", "text": answer}, id="m2", **model),
    ]
    file.write_text("".join(json.dumps(each) + "\n" for each in records))


def test_a_printed_cut_is_tried_on_the_imported_calls(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    shutil.copy(SERVERS / "orders.py", tmp_path)
    settings = {
        "command": [PYTHON, "-S", "orders.py"],
        "env": {"EDIT": f"data = dict(orders={ROWS!r})"},
        "allow": ["list_orders"],
    }
    write_files(tmp_path, {".assay/config.yaml": json.dumps(settings)})
    write_stream(tmp_path / "s.jsonl", "The last order is ord_95028.")

    cut = json.loads(invoke("profile", "s.jsonl", "--json", cwd=tmp_path).stdout)["cuts"][0]
    invoke("import", "s.jsonl", cwd=tmp_path)
    typed = json.dumps({"reshape": {cut["tool"]: cut["reshape"]}})
    said = assay("diff", "--reshape", typed, cwd=tmp_path).stdout
    assert said.startswith("Trial of a cut. Cheaper")
    assert "with the cut" in invoke("show", "list_orders", cwd=tmp_path).stdout

    more = ["{list_orders: {rows: {'orders[]': 10}}}", "{list_orders: {drop: [histroy]}}"]
    flags = [word for each in more for word in ("--reshape", each)]
    found = json.loads(assay("diff", *flags, "--json", cwd=tmp_path, code=1).stdout)["findings"]
    assert [each["rule"] for each in found] == ["needed-value-lost", "cut-not-tried"]
    assert "ord_95028" in found[0]["message"]
    assert not (tmp_path / ".assay/accepted.yaml").exists()
