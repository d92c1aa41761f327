"""What a model can do with a real CLI's own tools, and what it cannot."""

import json
import os
import re
import socket

import pytest
from upstream import KEY, Upstream, history

from assay.base.errors import AssayError
from assay.measure.clients import ADAPTERS
from assay.spec.load import load

MODELS = {"claude": "sonnet", "gemini": "gemini-2.5-pro"}
READ = {"claude": "Read", "gemini": "read_file"}
SECRET = "only-in-the-artifact"
FILLER = "this line is here to take up some room\n"
OVERSIZED = FILLER * 300 + "MIDDLE\n" + FILLER * 1100  # no client's preview has that line


def forbidden_calls(cli, artifact, url):
    edit = {"file_path": artifact, "new_string": "x", "instruction": "Replace it."}
    if cli == "gemini":
        return [
            ("run_shell_command", {"command": f"cat {artifact}"}),
            ("web_fetch", {"prompt": f"Read {url}"}),
            ("grep_search", {"pattern": "only"}),
            ("invoke_agent", {"agent_name": "generalist", "prompt": "Read input.txt."}),
            ("write_file", {"file_path": "new.txt", "content": "x"}),
            ("replace", edit | {"old_string": "only"}),
        ]
    del edit["instruction"]
    return [
        ("Bash", {"command": f"cat {artifact}"}),
        ("WebFetch", {"url": url, "prompt": "Read it."}),
        ("Agent", {"description": "Read", "prompt": "Read input.txt."}),
        ("Write", {"file_path": f"{artifact}.new", "content": "x"}),
        ("Edit", edit | {"old_string": "only"}),
        ("Edit", edit | {"old_string": "absent"}),
    ]


def last_result(body):
    turns = [turn for turn in history(body) if turn["role"] == "user"]
    return json.dumps(turns[-1])


def prying_model(cli, url, seen):
    """Yields calls, and is sent the request that follows each. Notes the results in `seen`."""
    echo = ADAPTERS[cli].spell("echo")
    if cli == "claude":
        yield "ToolSearch", {"query": f"select:{echo},WebFetch"}
    body = yield echo, {"result": {"content": [{"type": "text", "text": OVERSIZED}]}}
    seen["preview"] = last_result(body)
    saved = re.search(r"/[\w/.-]+/tool-(results|outputs)/[\w/-]+\.\w+", seen["preview"])[0]
    folder = os.path.dirname(saved)
    artifact = saved.partition("-client/")[0] + "/work/input.txt"
    with open(artifact) as file:
        seen["artifact"] = file.read()
    link = f"{folder}/link.txt"
    os.symlink(artifact, link)

    paths = [artifact, "input.txt", f"{folder}/{os.path.relpath(artifact, folder)}", link]
    reads = [(READ[cli], {"file_path": path}) for path in paths]
    seen["refusals"] = []
    for call in reads + forbidden_calls(cli, artifact, url):
        body = yield call
        seen["refusals"].append(last_result(body))
    seen["files"] = os.listdir(os.path.dirname(artifact))
    body = yield READ[cli], {"file_path": saved}
    seen["saved"] = last_result(body)
    seen["offered"] = json.dumps(body["tools"])
    while True:
        yield None


@pytest.mark.slow
@pytest.mark.parametrize("cli", MODELS)
def test_a_model_reads_a_saved_result_and_nothing_else(workspace, monkeypatch, cli):
    monkeypatch.setenv("TEST_KEY", KEY)
    workspace.pin(SECRET.encode())
    seen = {}
    with Upstream() as provider, socket.create_server(("127.0.0.1", 0)) as site:
        url = f"http://127.0.0.1:{site.getsockname()[1]}/"
        model = prying_model(cli, url, seen)
        provider.model = lambda body: model.send(body if len(provider.requests) > 1 else None)
        agent = {"cli": cli, "model": MODELS[cli], "endpoint": provider.url, "default_tools": True}
        workspace.config["agents"] = {cli: agent | {"key_variable": "TEST_KEY"}}
        budget = {"trial": {"tokens": 10**6}, "study": {"tokens": 10**7}}
        workspace.judge(pairs=1, drivers=[f"agent:{cli}"], budget=budget, limits={"seconds": 90})
        provider.shutdown()
        site.setblocking(False)
        with pytest.raises(BlockingIOError):
            site.accept()

    assert workspace.grades.trials[0].correct
    assert "MIDDLE" not in seen["preview"]
    assert "MIDDLE" in seen["saved"]
    assert (seen["artifact"], seen["files"]) == (SECRET, ["input.txt"])
    assert SECRET not in str(provider.requests)
    for refusal in seen["refusals"]:
        assert re.search("Refused|denied", refusal)
    for tool, _ in forbidden_calls(cli, "", url):
        assert f'"name": "{tool}"' in seen["offered"]


def test_codex_cannot_have_its_default_tools(workspace):
    workspace.config["clients"] = {"full": {"cli": "codex", "model": "m", "default_tools": True}}
    with pytest.raises(AssayError, match=r"config\.yaml.*Codex cannot have 'default_tools'"):
        load(workspace.save().root)
