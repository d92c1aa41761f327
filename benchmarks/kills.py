"""Kills a run at seeded random moments and resumes it.

Fails if a trial is lost or run twice, or if a runtime differs from that of an unbroken install.

Usage: python benchmarks/kills.py [--kills 50] [--seed 1] [--direct 0]

`--direct` is the share of kills that strike the same stages run without Snakemake, whose start is
most of a kill's cost. They are counted apart.
"""

import argparse
import io
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from assay.measure.supervisor import cgroups
from assay.prepare.runtimes.prefix import RECORD
from assay.prepare.runtimes.runtime import Runtime, freeze
from assay.prepare.runtimes.table import UNFROZEN, file_table, walk
from assay.spec.config import Server

ASSAY = Path(sys.executable).with_name("assay")
TOY = Path(__file__).parents[1] / "tests/servers/toy.py"
STUDY = """
question: How many rows are there?
cases: [{name: table, expect: {total: 50}}]
arms:
  all:
    server: install
    plan:
      - &daemon {call: run, args: {code: "os.system('setsid sleep 600 &'); time.sleep(0.05)"}}
      - {call: rows, as: r}
    answer: &answer {total: "{{ r.data.total }}"}
  one: {server: build, plan: [*daemon, {call: rows, args: {limit: 1}, as: r}], answer: *answer}
pairs: %d
"""
WHEEL = "filler-1-py3-none-any.whl"
# It writes by full path and ignores errors, as a survivor must to harm the next build.
BUILD = 'D="$PWD"; for i in $(seq 16); do sleep 0.05; echo $i >> "$D/built.txt" || true; done'
DIRECT = """
import pathlib
from assay.engine.stages import run_cohort
from assay.spec.load import load

run_cohort(load(pathlib.Path.cwd()).cohorts()[0])
"""
AIMS = ["trials", "build", "install", "trials", "start", "trials"]
# The signal, and who gets it: the run alone, its process group, or every process below it.
BLOWS = [
    (signal.SIGINT, "group"),
    (signal.SIGTERM, "run"),
    (signal.SIGKILL, "tree"),
    (signal.SIGKILL, "group"),
    (signal.SIGKILL, "run"),
]


def strike(run: subprocess.Popen, number: int, whom: str) -> None:
    with suppress(ProcessLookupError, psutil.Error):
        if whom == "tree":  # the keepers die too, but not the servers, which makes orphans
            below = psutil.Process(run.pid).children(recursive=True)
            for process in below:
                with suppress(psutil.Error):
                    if "assay.measure.supervisor.keeper" in process.cmdline():
                        process.kill()
        if whom == "run":
            os.kill(run.pid, number)
        else:
            os.killpg(run.pid, number)


def leftovers(folder: Path) -> list[str]:
    found = [str(path) for path in (folder / "tmp").glob("assay-*")]
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR", "").startswith(str(folder)):
                found.append(" ".join(process.cmdline()))
    _, parents = cgroups.parents(os.environ.get(cgroups.SETTING))
    names = {Path(line).name for line in (folder / "starts").read_text().split()}
    groups = [parent / name for parent in parents for name in names]
    return found + [str(group) for group in groups if group.exists()]


class Unbroken(NamedTuple):
    """What an install gives when nothing kills it."""

    runtime: Runtime
    prefix: Path
    files: dict[str, str]
    seconds: float


def files_of(prefix: Path) -> dict[str, str]:
    return file_table(prefix, walk(prefix, UNFROZEN))


class Subject:
    """A workspace with one server that pip installs, and one that is built from a repository."""

    def __init__(self, folder: Path, seed: int, direct: float) -> None:
        self.folder = folder
        self.direct = direct
        self.chance = random.Random(seed)
        self.blows = itertools.cycle(BLOWS)
        self.kills: Counter[str] = Counter()
        self.finished: dict[Path, bytes] = {}
        self.options = {"cwd": folder, "env": os.environ | {"TMPDIR": str(folder / "tmp")}}
        self.starts = folder / "starts"
        self.starts.touch()
        (folder / "tmp").mkdir()
        (folder / "repository").mkdir()
        shutil.copy(TOY, folder)
        shutil.copy(TOY, folder / "repository")
        subprocess.run(["git", "init", "--quiet", folder / "repository"], check=True)
        write_wheel(folder / WHEEL)
        toy = {
            "command": sys.executable,
            "args": ["-S", "toy.py"],
            "env": {"STARTS": str(self.starts)},
        }
        self.servers = {
            "install": toy | {"install": {"pypi": f"./{WHEEL}"}},
            "build": toy | {"install": {"git": "repository", "build": BUILD}},
        }
        config = {"studies": ["study.yaml"], "servers": self.servers}
        (folder / "config.yaml").write_text(json.dumps(config))
        self.ask_for(5)

    def ask_for(self, pairs: int) -> None:
        (self.folder / "study.yaml").write_text(STUDY % pairs)

    def freeze(self, name: str) -> Runtime:
        with redirect_stderr(io.StringIO()):
            return freeze(self.folder, name, Server(**self.servers[name]))

    def kill(self, begun: Callable[[], bool], seconds: float, phase: Callable[[], str]) -> None:
        """Starts a run, and strikes it within `seconds` of the moment when `begun` holds."""
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        is_direct = self.chance.random() < self.direct
        command = [sys.executable, "-P", "-c", DIRECT] if is_direct else [ASSAY, "run"]
        run = subprocess.Popen(command, start_new_session=True, **quiet, **self.options)
        while not begun() and run.poll() is None:
            time.sleep(0.02)
        time.sleep(self.chance.uniform(0, seconds))
        assert run.poll() in (None, 0), "a run failed by itself"
        struck = phase() if run.poll() is None else "too late"
        self.kills[f"{struck} (direct)" if is_direct else struck] += 1
        blow = next(self.blows)
        strike(run, *blow)
        try:
            run.wait(60)
        except subprocess.TimeoutExpired:
            os.killpg(run.pid, signal.SIGKILL)
            sys.exit(f"Blow {self.kills.total()}, {blow}, did not stop the run.")
        for file in self.folder.glob("receipts/**/receipt.json"):
            if file not in self.finished:
                self.finished[file] = file.read_bytes()

    def install_unbroken(self, name: str) -> Unbroken:
        earlier = set(self.folder.glob(f"cache/runtimes/*/{RECORD}"))
        began = time.monotonic()
        runtime = self.freeze(name)
        seconds = time.monotonic() - began
        [record] = set(self.folder.glob(f"cache/runtimes/*/{RECORD}")) - earlier
        return Unbroken(runtime, record.parent, files_of(record.parent), seconds)

    def kill_install(self, name: str, unbroken: Unbroken) -> None:
        """Resumes at once and in this process, while what survived is still at work."""
        prefix = unbroken.prefix
        shutil.rmtree(prefix)
        self.kill(
            prefix.exists,
            0.8 * unbroken.seconds,
            lambda: "just after an install" if (prefix / RECORD).exists() else name,
        )
        assert self.freeze(name) == unbroken.runtime, f"a resumed {name} gave another runtime"
        assert files_of(prefix) == unbroken.files, "a runtime is not whole"

    def kill_at_start(self) -> None:
        size = self.starts.stat().st_size
        self.kill(lambda: True, 3, lambda: "trials" if self._has_grown(size) else "start")

    def kill_among_trials(self) -> None:
        # Only a few pairs are ever left to do, which keeps the last run short.
        self.ask_for(len(list(self.folder.glob("receipts/**/pair-*"))) + 5)
        size = self.starts.stat().st_size
        self.kill(lambda: self._has_grown(size), 0.5, lambda: "trials")

    def _has_grown(self, size: int) -> bool:
        return self.starts.stat().st_size > size

    def receipts(self) -> list[dict]:
        files = self.folder.glob("receipts/**/receipt.json")
        return [json.loads(file.read_bytes()) for file in files]


def write_wheel(path: Path) -> None:
    files = {f"filler/m{number}.py": f"NUMBER = {number}\n" for number in range(200)}
    files["filler-1.dist-info/METADATA"] = "Metadata-Version: 2.1\nName: filler\nVersion: 1\n"
    files["filler-1.dist-info/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
    files["filler-1.dist-info/RECORD"] = ""
    with zipfile.ZipFile(path, "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)


def survive(folder: Path, kills: int, seed: int, direct: float) -> None:
    subject = Subject(folder, seed, direct)
    aims = list(itertools.islice(itertools.cycle(AIMS), kills))
    unbroken = {name: subject.install_unbroken(name) for name in subject.servers}
    for aim in aims:  # these go first, so that the later runs have no runtime to freeze
        if aim in unbroken:
            subject.kill_install(aim, unbroken[aim])
    for aim in aims:
        if aim == "start":
            subject.kill_at_start()
        elif aim == "trials":
            subject.kill_among_trials()

    halves = Counter(receipt["pair"] for receipt in subject.receipts() if receipt["counted"])
    pairs = list(halves.values()).count(2) + 5
    subject.ask_for(pairs)
    for command in ("run", "verify"):
        subprocess.run([ASSAY, command], check=True, stderr=subprocess.DEVNULL, **subject.options)

    receipts = subject.receipts()
    started = Counter(subject.starts.read_text().split())
    [comparison] = json.loads((folder / "results/summary.json").read_text())["comparisons"]
    statuses = Counter(receipt["status"] for receipt in receipts)
    print(f"{kills} kills: {dict(subject.kills)}")
    print(f"{started.total()} server starts, {pairs} whole pairs, receipts: {dict(statuses)}")
    assert comparison["verdict"] == "cheaper" and comparison["pairs"] == pairs, comparison
    assert len({receipt["cohort"] for receipt in receipts}) == 1, "a runtime changed"
    for file, data in subject.finished.items():
        assert file.read_bytes() == data, "a receipt changed"
    # Each start has a scratch folder of its own, which exactly one receipt must name.
    assert not started - Counter(receipt["scratch"] for receipt in receipts), (
        "a start has no receipt"
    )
    assert statuses.keys() <= {"completed", "interrupted"}
    assert not leftovers(folder), leftovers(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--direct", type=float, default=0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    with tempfile.TemporaryDirectory() as temporary:
        survive(Path(temporary).resolve(), **vars(parser.parse_args()))
