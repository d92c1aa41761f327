"""What the README shows runs as written."""

import hashlib
import json
import re

from helpers import ROOT


def blocks(page):
    """Fenced files, by the name in their opening comment."""
    return dict(re.findall(r"```yaml\n# (\S+\.yaml)\n(.*?)```", (ROOT / page).read_text(), re.S))


def test_the_example_workspace(workspace):
    (workspace.root / "studies").mkdir()
    for name, text in blocks("docs/studies.md").items():
        (workspace.root / name).write_text(text)
    log = b"GET /index.html 200\n" + b"GET /other.html 404\n" * 500
    (workspace.root / "access.log").write_bytes(log)
    pin = {"path": "access.log", "sha256": hashlib.sha256(log).hexdigest()}
    (workspace.root / "corpus.json").write_text(json.dumps({"artifacts": {"access-log": pin}}))
    workspace.run()
    [comparison] = workspace.comparisons
    assert (comparison["verdict"], comparison["pairs"]) == ("cheaper", 6)
    assert comparison["ratio"] < 0.01
    assert "head is cheaper than complete" in workspace.last.stdout
