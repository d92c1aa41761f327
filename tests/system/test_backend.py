"""`assay diff` on a server whose backend was recorded once, and is then gone."""

import json
import shutil
import subprocess

import pytest
from helpers import ROOT, commit_all, invoke, write_files
from origin import origin

TOKEN = "t0ken-of-the-tracker"
SERVER = (ROOT / "tests/servers/wrapper.py").read_text()
CALLS = """
open: [{call: issues}, {call: issue, args: {id: ISS-4821}}]
labels: [{call: labels}]
members: [{call: members}]
audit: [{call: audit, may_fail: true}]
"""
DATA = {
    "/workspace": {"name": "Acme"},
    "/issues": [{"id": "ISS-4821", "title": "Fix login"}],
    "/issues/ISS-4821": {"title": "Fix login", "owner": "Ada Lovelace"},
    "/labels": [{"name": "bug", "colour": "crimson"}],
    "/members": [{"name": "Grace Hopper"}],
}


def tracker(request):
    if request.headers["Authorization"] != f"Bearer {TOKEN}":
        return 401, {}, {}
    data = DATA.get(request.path.partition("?")[0])
    return 200 if data else 403, {"Set-Cookie": "session=c00kie"}, data or {}


def diff(project, *arguments, code, **env):
    done = invoke("diff", "--json", *arguments, cwd=project, code=code, env=env)
    return json.loads(done.stdout), done.stderr


def by_rule(result):
    return {each["rule"]: each for each in result["findings"]}


def recordings(project):
    return {file.name: file.read_text() for file in (project / ".assay/backend").iterdir()}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    project = folder / "project"
    with origin(tracker, folder) as server:
        settings = {
            "command": "python3 server.py",
            "env": {"API": f"https://{server.host}", "TOKEN": "${TRACKER_TOKEN}"},
            "backend": {"hosts": [server.host]},
        }
        files = {".assay/config.yaml": json.dumps(settings), ".assay/calls.yaml": CALLS}
        write_files(project, {"server.py": SERVER, **files})
        commit_all(project)
        env = {"TRACKER_TOKEN": TOKEN, "SSL_CERT_FILE": server.authority}
        result, said = diff(project, "HEAD", "--record", code=0, **env)
    return project, result, said, [each.path.partition("?")[0] for each in server.seen]


@pytest.mark.slow
def test_a_cut_is_tried_on_the_recordings(recorded, tmp_path):
    project = tmp_path / "project"
    shutil.copytree(recorded[0], project, ignore=shutil.ignore_patterns("work"))
    result, _ = diff(project, "--reshape", "{labels: {drop: ['labels[].colour']}}", code=0)
    assert by_rule(result)["cut-as-asked"]["path"] == "labels[].colour"
    assert result["backend"]["cases"]["labels"] == {"base": 2, "head": 2}


@pytest.mark.slow
def test_a_branch_is_checked_with_no_backend_and_no_token(recorded, tmp_path):
    project, result, said, sent = recorded
    # The request with a nonce goes out for each side, before a second run shows what it is.
    assert sorted(sent) == sorted([*DATA, "/audit", "/issues"])
    assert result["coverage"] == {"called": 4, "tools": 5}
    assert result["backend"]["refused"] == ["telemetry.localhost"]
    assert not any(it in str(recordings(project)) for it in (TOKEN, "c00kie"))
    assert "`!backend/` and `!backend/*.har`" in said

    with (project / ".assay/.gitignore").open("a") as file:
        file.write("!backend/\n!backend/*.har\n")
    commit_all(project)
    fork = tmp_path / "fork"
    subprocess.run(["git", "clone", "-q", project, fork], check=True)
    assert recordings(fork) == recordings(project)

    edits = {
        'get(f"/issues/{id}")': '{"title": [get(f"/issues/{id}") for _ in range(50)][0]["title"]}',
        'get("/labels")': 'get("/labels?fields=name")',
        'get("/members")': 'get_by_a_child("/members")',
        'return get("/audit")': 'with suppress(OSError):\n        get("/audit")\n    return []',
    }
    branch = SERVER
    for old, new in edits.items():
        branch = branch.replace(old, new)
    har = fork / ".assay/backend/open.har"
    write_files(fork, {"server.py": branch})
    har.write_text(har.read_text().replace("Ada Lovelace", "Nobody"))
    result, _ = diff(fork, "HEAD", code=3)
    found = by_rule(result)
    assert [(each["tool"], each["path"]) for each in result["dropped"]] == [("issue", "owner")]
    assert found["not-recorded"]["cases"] == ["labels"]
    assert "/labels: query fields is new: 'name'" in found["not-recorded"]["message"]
    assert found["proxy-bypassed"]["cases"] == ["members"]
    assert found["recording-changed"]["path"] == ".assay/backend/open.har"
    assert "gives 403" in found["backend-error-hidden"]["message"]
    assert result["backend"]["cases"]["open"] == {"base": 3, "head": 52}
    assert sorted(result["cases"]) == ["audit", "open"]
    assert (result["broken"], result["coverage"]) == ([], {"called": 2, "tools": 5})
    assert "Backend requests: 4 to 53" in (fork / ".assay/report.md").read_text()

    shutil.rmtree(fork / ".assay/backend")
    write_files(fork, {"server.py": SERVER})
    result, _ = diff(fork, "HEAD", code=3)
    assert (result["verdict"], result["coverage"]["called"]) == ("unchecked", 0)
    assert by_rule(result).keys() == {"not-recorded", "host-refused"}
    assert ".assay/.gitignore" in by_rule(result)["not-recorded"]["message"]


@pytest.mark.slow
def test_a_miss_outside_the_cases_is_not_blamed_on_the_server(recorded, tmp_path):
    project = shutil.copytree(recorded[0], tmp_path / "project", ignore=lambda *_: ["work"])
    # It hides the proxy's refusal, which must not be priced as its reply.
    tool = 'def teams():\n    with suppress(OSError):\n        return get("/teams")\n\n\nTOOLS ='
    branch = SERVER.replace("TOOLS =", tool).replace("members, audit)", "members, audit, teams)")
    write_files(project, {"server.py": branch, "few.yaml": "members: [{call: members}]"})
    result, _ = diff(project, "HEAD", "--calls", "few.yaml", code=0)
    assert "is not recorded" in by_rule(result)["new-tool-tried"]["message"]

    write_files(project, {"server.py": SERVER.replace("TOOLS =", 'get("/flags")\nTOOLS =')})
    said = invoke("diff", "HEAD", "--accept", cwd=project, code=0).stdout
    assert "No reply was compared" in said
    assert "/flags as it starts" in said
