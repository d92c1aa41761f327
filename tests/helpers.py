"""A workspace to test in."""

import contextlib
import copy
import csv
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml
from click.testing import CliRunner

from assay.cli import main
from assay.engine.stages import find_facts, run_cohort
from assay.judge.grades.assessment import grade_answer
from assay.judge.grades.grader import Grader, rubric_of
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation
from assay.prepare.corpus.cache import NO_DOWNLOAD, Unavailable, fetch
from assay.replies.reply import Reply
from assay.spec.load import load

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
SERVERS = ROOT / "tests" / "servers"
ASSAY = str(Path(sys.executable).with_name("assay"))
PYTHON = os.path.realpath(sys.executable)


def need(available, reason):
    """Skip for want of something that only CI is sure to have. CI allows no skip."""
    if available:
        return
    if os.environ.get("ASSAY_NO_SKIP"):
        pytest.fail(reason)
    pytest.skip(reason)


def unprivileged(command):
    """As `nobody` if we are root, still able to read a Python that lies in root's home."""
    if os.getuid():
        return command
    reader = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *reader, *command]


UNDER_CAP = """
import json, pathlib, resource
from assay.base.errors import AssayError

resource.setrlimit(resource.RLIMIT_DATA, (96 * 2**20,) * 2)
for path in sorted(pathlib.Path().iterdir()):
    try:
        print(json.dumps(read(path)))
    except AssayError as error:
        print(json.dumps(str(error)))
"""


def run_capped(reader, folder):
    """By file, its result or its refusal, in 96 MiB. `reader` is code that defines `read(path)`."""
    command = [sys.executable, "-c", reader + UNDER_CAP]
    lines = subprocess.check_output(command, cwd=folder, text=True).splitlines()
    return dict(zip(sorted(os.listdir(folder)), map(json.loads, lines), strict=True))


def read_capped(kind, folder, **params):
    call = f"oracles.read({kind!r}, path, {params})"
    return run_capped(f"from assay.prepare import oracles\ndef read(path): return {call}", folder)


def forged(data, at):
    return data[:at] + b"\xff\xff\xff\x7f" + data[at + 4 :]


def assay(*arguments, cwd=None, code=0, env=None):
    """Starts the command as a user does. Its imports take a second, which `invoke` spares."""
    done = subprocess.run(
        [ASSAY, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def invoke(*arguments, cwd=".", code=0, env=None):
    """Calls the command in this process. If `code` is None, any exit code will do."""
    assert arguments[0] != "run", "It would replace this process."
    with contextlib.chdir(cwd):
        done = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert code in (None, done.exit_code), done.output
    assert "Traceback" not in done.stderr
    return done


def arm(*plan, server="toy", **answer):
    return {"server": server, "plan": list(plan), "answer": answer or {"total": 0}}


def rows(name="r", **args):
    return {"call": "rows", "args": args, "as": name}


def code(source, name="r"):
    return {"call": "run", "args": {"code": source}, "as": name}


def echo(name="r", **result):
    return {"call": "echo", "args": {"result": {"content": [], **result}}, "as": name}


TOTAL = "{{ r.data.total }}"


class Workspace:
    """Starts with one study on the toy server: all rows against one."""

    def __init__(self, root):
        self.root = root
        self.log = root.with_name(f"{root.name}.starts")
        (root / "cache").mkdir(parents=True)
        for shared in ("programs", "runtimes"):  # installed once for all tests
            (ROOT / "cache" / shared).mkdir(parents=True, exist_ok=True)
            (root / "cache" / shared).symlink_to(ROOT / "cache" / shared)
        shutil.copy(SERVERS / "toy.py", root)
        self.config = {"studies": ["study.yaml"], "servers": {"toy": self.toy()}}
        self.corpus = {}
        self.study = {
            "question": "How many rows are there?",
            "cases": [{"name": "table", "expect": {"total": 50}}],
            "arms": {"all": arm(rows(), total=TOTAL), "one": arm(rows(limit=1), total=TOTAL)},
            "pairs": 5,
        }

    def toy(self, **env):
        return {
            "command": PYTHON,
            "args": ["-S", "toy.py"],
            "env": {"STARTS": str(self.log), **env},
        }

    def pin(self, data, name="input.txt"):
        (self.root / name).write_bytes(data)
        self.corpus["input"] = {"path": name, "sha256": hashlib.sha256(data).hexdigest()}
        self.study["cases"][0]["artifact"] = "input"

    def save(self):
        for name, value in (("config.yaml", self.config), ("study.yaml", self.study)):
            (self.root / name).write_text(yaml.safe_dump(value, sort_keys=False))
        (self.root / "corpus.json").write_text(json.dumps({"artifacts": self.corpus}))
        return self

    def assay(self, *arguments, **options):
        return assay(*arguments, cwd=self.root, **options)

    def invoke(self, *arguments, **options):
        return invoke(*arguments, cwd=self.root, **options)

    def run(self, *arguments, **options):
        """Run the workspace through real Snakemake. Returns how many trials started."""
        before = len(self.starts)
        self.last = self.assay("run", *arguments, **options)
        return len(self.starts) - before

    def judge(self, **changes):
        """Take the first cohort to its verdict in this process, which is quicker."""
        self.study |= changes
        cohort = load(self.save().root).cohorts()[0]
        self.grades, comparison = run_cohort(cohort)
        return comparison

    def attempt(self, candidate, **changes):
        """The candidate's graded trial, from one pair."""
        self.study["arms"]["one"] = candidate
        self.comparison = self.judge(pairs=1, **changes)
        return self.grades.trials[1]

    def receipt(self, trial):
        return json.loads((self.root / trial.receipt / "receipt.json").read_text())

    @property
    def starts(self):
        return self.log.read_text().split() if self.log.exists() else []

    @property
    def receipts(self):
        return sorted(self.root.glob("receipts/**/receipt.json"))

    @property
    def comparisons(self):
        return json.loads((self.root / "results/summary.json").read_text())["comparisons"]

    @property
    def trials(self):
        with (self.root / "results/trials.csv").open() as file:
            return list(csv.DictReader(file))


def fetch_or_skip(root, name, pin):
    """Tests never download from GitHub: a mirror must have such a file."""
    try:
        with patch.dict(os.environ, {NO_DOWNLOAD: "1"}):
            return fetch(root, name, pin)
    except Unavailable:
        need(pin.npm or pin.pypi or pin.generator, f"needs {name} in ASSAY_MIRROR")
        raise


def copy_checkout(workspace):
    """Gives the workspace the checkout's own config, corpus and studies."""
    if not (workspace.root / "src").exists():
        shutil.copytree(ROOT / "studies", workspace.root / "studies")
        for name in ("config.yaml", "corpus.json"):
            shutil.copy(ROOT / name, workspace.root)
        shutil.copytree(ROOT / "src/assay_server", workspace.root / "src/assay_server")


def bundled(workspace, study, case):
    """One pair of each candidate on one case of a bundled study."""
    copy_checkout(workspace)
    found = {}
    for cohort in load(workspace.root, [study]).cohorts():
        if cohort.case.name == case:
            if cohort.artifact:
                fetch_or_skip(workspace.root, cohort.case.artifact, cohort.artifact)
            cohort.study.pairs = 1
            found[cohort.names.candidate] = cohort, find_facts(cohort), run_cohort(cohort)[0]
    return found


def regrade(cohort, facts, trial, change):
    """The grades of a trial's real answer and replies, once `change` has edited them."""
    folder = cohort.root / trial.receipt
    conversation = Conversation(folder, store.load(folder))
    rubric = rubric_of(cohort, facts)
    _, assessment = Grader(cohort, facts, "").grade_trial(
        folder, conversation.receipt, trial.receipt
    )
    answer = copy.deepcopy(assessment.answer)
    replies = [Reply(copy.deepcopy(call.reply.message)) for call in conversation.calls]
    change(answer, replies)
    return {name: grade.result for name, grade in grade_answer(rubric, answer, replies).items()}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def commit_all(folder):
    """Commits a folder's files, in a new repository if it has none."""
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Edit"]):
        subprocess.run([*git, *words], cwd=folder, check=True, capture_output=True)
