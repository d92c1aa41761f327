"""`assay diff` drafts against a real process, which may crash, hang or ask for patience."""

import json

from helpers import PYTHON, SERVERS, commit_all, write_files

from assay.engine.diff.drafting import calling
from assay.engine.diff.request import Request
from assay.engine.diff.run import run_diff

MINE = "# mine\nopen: [{call: list_issues}]  # stays\n"


def test_a_draft_adds_to_the_file_and_passes_on_a_branch_that_adds_a_tool(tmp_path, monkeypatch):
    monkeypatch.setattr(calling, "CALL_SECONDS", 3)
    monkeypatch.setenv("API_TOKEN", "planted-secret-0123456789")
    project, log = tmp_path / "project", tmp_path / "log"
    env = {"LOG": str(log), "MORE": "crash hang busy leak", "API_TOKEN": "${API_TOKEN}"}
    config = f"command: [{PYTHON}, -S, server.py]\nenv: {json.dumps(env)}\n"
    server = (SERVERS / "explorable.py").read_text()
    files = {"server.py": server, ".assay/config.yaml": config, ".assay/calls.yaml": MINE}
    write_files(project, files)
    commit_all(project)
    added = 'tool("read_issue", project=TEXT, issue_iid=NUMBER), tool("close_issue", {"why": TEXT},'
    write_files(project, {"server.py": server.replace('tool("close_issue",', added)})

    result = run_diff(
        project, Request("main", draft=True, values={"org": "acme"}, max_regression=50)
    )

    assert result.exit == 0
    text = (project / ".assay/calls.yaml").read_text()
    assert text.startswith(MINE)
    assert "planted" not in text
    called = {"busy", "get_issue", "get_note", "get_team", "list_issues", "list_notes", "search"}
    assert set(result.run.changes.called) == called
    assert "close_issue" not in log.read_text()
    said = {(each.rule, each.tool): each.message for each in result.findings}
    assert "gives a reply of" in said["new-tool-tried", "read_issue"]
    assert ("changed-tool-not-called", "close_issue") in said
