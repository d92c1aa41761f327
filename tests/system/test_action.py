"""The GitHub Action: actionlint reads it, and its steps run as a runner would run them."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from helpers import PYTHON, ROOT

from assay.prepare.runtimes.programs import provide

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]


def git(folder, *arguments):
    subprocess.run([*GIT, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def test_actionlint_accepts_the_action_and_the_manuals_workflow(tmp_path):
    programs = provide(ROOT, "actionlint").folder(ROOT)
    [shown] = re.findall(r"```yaml\n(on: .*?)```", (ROOT / "docs/ci.md").read_text(), re.S)
    # It checks expressions and scripts only in workflows, so the action's steps are put in one.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (workflows / "shown.yml").write_text(shown.replace("OWNER/assay@REVISION", "./"))
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))
    shutil.copy(ROOT / "action.yml", tmp_path)
    git(tmp_path, "init")
    for command in (["actionlint"], ["shellcheck", ROOT / "action/compare.sh"]):
        env = {"PATH": str(programs)}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


class GitHub(BaseHTTPRequestHandler):
    """The comments of one pull request, with one on each page."""

    def do_GET(self):
        page = int(self.path.partition("&page=")[2] or 0)
        more = {}
        if page + 1 < len(self.server.comments):
            more = {"Link": f'<{self.server.url}/comments?per_page=1&page={page + 1}>; rel="next"'}
        self.answer(200, self.server.comments[page : page + 1], more)

    def do_POST(self):
        assert self.path == "/repos/owner/server/issues/7/comments"
        if self.headers["Authorization"] != "Bearer may-write":
            return self.answer(403, {"message": "Resource not accessible by integration"})
        url = f"{self.server.url}/comments/{len(self.server.comments)}"
        self.server.comments.append({"url": url, "user": {"type": "Bot"}} | self.body())
        return self.answer(201, {})

    def do_PATCH(self):
        self.server.comments[int(self.path.rpartition("/")[2])] |= self.body()
        self.answer(200, {})

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def answer(self, status, value, headers=()):
        self.send_response(status)
        for name, text in dict(headers).items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.comments = [{"user": {"type": "User"}, "body": "<!-- assay diff: . --> quoted"}]
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


class Runner:
    """Runs the action's own steps. Those that use another action need GitHub itself."""

    def __init__(self, temporary, checkout, github):
        self.temporary = temporary
        self.checkout = checkout
        self.context = {f"inputs.{key}": each["default"] for key, each in ACTION["inputs"].items()}
        self.context["steps.python.outputs.python-path"] = PYTHON
        self.context["github.event.pull_request.number"] = "7"
        self.context["github.token"] = "may-write"
        self.env = os.environ | {
            "RUNNER_TEMP": str(temporary),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_API_URL": github.url,
            "GITHUB_BASE_REF": "trunk",
            "GITHUB_OUTPUT": str(temporary / "output"),
            "GITHUB_REPOSITORY": "owner/server",
            "GITHUB_SERVER_URL": github.url,
            "GITHUB_STEP_SUMMARY": str(temporary / "summary"),
            "NO_PROXY": "127.0.0.1",
        }

    def step(self, name, **env):
        [step] = [step for step in ACTION["runs"]["steps"] if step.get("name") == name]
        env |= {key: self.fill(value) for key, value in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.checkout / self.fill(step.get("working-directory", ".")),
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if "id" in step:
            for line in (self.temporary / "output").read_text().splitlines():
                key, _, value = line.partition("=")
                self.context[f"steps.{step['id']}.outputs.{key}"] = value
        return done

    def install(self):
        """Lends the new environment the dependencies that the tests have, and installs Assay."""
        version = f"python{sys.version_info.major}.{sys.version_info.minor}"
        packages = self.temporary / "assay/lib" / version / "site-packages"
        packages.mkdir(parents=True)
        (packages / "lent.pth").write_text("\n".join(site.getsitepackages()))
        done = self.step("Install Assay")
        assert done.returncode == 0, done.stdout

    def fill(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.context[found[1]], text)


def pull_request(folder):
    """A shallow checkout of a pull request's merge, whose branch drops a field."""
    origin = folder / "origin"
    (origin / ".assay").mkdir(parents=True)
    server = (ROOT / "src/assay/spec/template/example_server.py").read_text()
    (origin / "server.py").write_text(server)
    (origin / ".assay/calls.yaml").write_text("orders: [{call: list_orders}]\n")
    git(origin, "init", "--initial-branch", "trunk")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Serve orders")
    git(origin, "checkout", "--detach")
    lean, count = re.subn(r'"item": [^,]+, ', "", server)
    assert count == 1
    (origin / "server.py").write_text(lean)
    git(origin, "commit", "-am", "Drop the item")
    git(origin, "update-ref", "refs/pull/7/merge", "HEAD")
    git(origin, "checkout", "trunk")

    checkout = folder / "checkout"
    git(folder, "init", checkout)
    git(checkout, "remote", "add", "origin", origin.as_uri())
    git(checkout, "fetch", "--depth=1", "origin", "+refs/pull/7/merge:refs/remotes/pull/7/merge")
    git(checkout, "checkout", "refs/remotes/pull/7/merge")
    return checkout


def test_the_history_is_fetched_for_a_tag_that_the_checkout_rewrote(tmp_path, github):
    checkout = pull_request(tmp_path)
    git(tmp_path / "origin", "tag", "-am", "First", "v1")
    git(checkout, "tag", "v1")
    runner = Runner(tmp_path, checkout, github)
    runner.context["inputs.working-directory"] = "./.assay/."
    done = runner.step("Fetch the history")
    assert done.returncode == 0, done.stdout
    assert runner.context["steps.history.outputs.cache"] == f"{checkout}/.assay/.assay/work/cache"


@pytest.mark.slow
def test_a_dropped_field_fails_the_job_and_is_reported_once(tmp_path, github):
    runner = Runner(tmp_path, pull_request(tmp_path), github)
    runner.install()
    runner.context["steps.page.outputs.artifact-url"] = "https://github.example/artifacts/1"
    for name in ("Fetch the history", "Compare", "Summary", "Comment", "Comment"):
        done = runner.step(name)
        assert done.returncode == 0, done.stdout
    assert runner.step("Pass or fail").returncode == 3
    summary = (tmp_path / "summary").read_text()
    assert "[].item" in summary and "](https://github.example/artifacts/1)" in summary
    page = Path(runner.context["steps.diff.outputs.page"])
    assert page.parent == tmp_path and "[].item" in page.read_text()
    assert [comment["body"] for comment in github.comments] == [
        "<!-- assay diff: . --> quoted",
        f"<!-- assay diff: . -->\n{summary}",
    ]
    assert len(list(runner.checkout.glob(".assay/work/cache/runtimes/*/"))) == 2

    github.comments.clear()
    runner.context["github.token"] = "read-only"
    from_fork = runner.step("Comment")
    assert (from_fork.returncode, github.comments) == (0, [])
    assert from_fork.stdout.startswith("::warning::")

    runner.context["inputs.base"] = "no-such-branch"
    runner.context["steps.page.outputs.artifact-url"] = ""
    runner.step("Compare")
    runner.step("Summary")
    assert runner.context["steps.diff.outputs.page"] == ""
    assert runner.step("Pass or fail").returncode == 4
    assert "could not compare" in (tmp_path / "summary").read_text()
