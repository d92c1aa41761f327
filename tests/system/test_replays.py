"""Each run of `assay diff` replays afresh, apart, as often as can matter, and only when allowed."""

import json
import os
import pty
import signal
import subprocess
import time
from collections import Counter
from functools import partial

import psutil
import pytest
import yaml
from helpers import ASSAY, PYTHON, SERVERS, assay, commit_all, invoke, write_files

COMMAND = [PYTHON, "-S", "server.py"]


def repository(folder, base, head=None, calls="one: [{call: ask}]", files=None, **settings):
    """The sides answer with these expressions. `$OUTSIDE` is a file beyond Assay's reach."""
    project = folder / "project"
    config = {"command": COMMAND, "env": {"OUTSIDE": str(folder / "outside")}, **settings}
    own = {".assay/config.yaml": json.dumps(config), ".assay/calls.yaml": calls} if calls else {}
    server = (SERVERS / "evaluating.py").read_text()
    write_files(project, {"server.py": server, "reply.txt": base, **own, **(files or {})})
    commit_all(project)
    write_files(project, {"reply.txt": head or f"{base} "})
    return project


def diff(project, *flags, code=0, env=None):
    return json.loads(
        invoke("diff", "main", "--json", *flags, cwd=project, code=code, env=env).stdout
    )


def repeats(project):
    receipts = project.glob(".assay/work/receipts/*/*/**/base/receipt.json*")
    return Counter(file.relative_to(project).parts[4] for file in receipts)


def calls_made(folder):
    return len((folder / "outside").read_text().split()) if (folder / "outside").exists() else 0


def test_only_accepting_the_very_same_run_makes_no_call(tmp_path):
    project = repository(tmp_path, "{'a': count('$OUTSIDE') > 0}")
    diff(project)
    again = assay("diff", "main", cwd=project)
    assert "Installing" not in again.stderr
    assert (calls_made(tmp_path), repeats(project)) == (12, {"one": 3})
    diff(project, "--accept")
    assert calls_made(tmp_path) == 12
    write_files(project, {".assay/calls.yaml": "one: [{call: ask}]\ntwo: [{call: ask}]"})
    diff(project, "--accept")
    assert calls_made(tmp_path) == 24


def test_no_replay_sees_what_another_wrote(tmp_path):
    files = ["new", "kept", "node_modules/new", "node_modules/own", "$HOME/new", "$TMPDIR/new"]
    project = repository(
        tmp_path,
        f"[count(file) for file in {files}]",
        "[1, 2, 1, 2, 1, 1]",
        files={"kept": "line\n"},
        build="mkdir node_modules; echo line > node_modules/own",
    )
    assert diff(project)["verdict"] == "same"
    assert repeats(project) == {"one": 3}


def test_a_program_from_path_must_start_the_build(tmp_path):
    project = repository(tmp_path, "'old'", "'new'", command=["sh", "-c", f"{PYTHON} server.py"])
    assert diff(project, code=3)["changed"]
    elsewhere = ["sh", "-c", f"cd {project}; {PYTHON} server.py"]
    write_files(project, {".assay/config.yaml": json.dumps({"command": elsewhere})})
    assert "both sides may be one copy" in diff(project, code=4)["error"]


def test_a_build_is_made_again_when_what_it_read_has_changed(tmp_path):
    build = f"echo $FLAVOUR > flavour; cat {tmp_path}/recipe > made"
    project = repository(tmp_path, "open('made').read()", build=build)
    write_files(tmp_path, {"recipe": "old"})

    def builds(**env):
        return invoke("diff", "main", cwd=project, env=env).stderr.count("Installing the server")

    assert builds(FLAVOUR="a") == 2
    assert builds(FLAVOUR="a", UNRELATED="1", NODE_AUTH_TOKEN="npm_" + "aB3x" * 9) == 0
    assert builds(FLAVOUR="b") == 2
    write_files(tmp_path, {"recipe": "new"})
    assert builds(FLAVOUR="b") == 2


@pytest.mark.parametrize(
    ("head", "code"),
    [("{'n': count('$OUTSIDE')}", 0), ("{'n': min(count('$OUTSIDE'), 3)}", 3)],
)
def test_a_count_that_the_replays_move_must_keep_step(tmp_path, head, code):
    project = repository(tmp_path, "{'n': count('$OUTSIDE')} ", head, max_repeats=4)
    assert [each["path"] for each in diff(project, code=code)["unsure"]] == ["n"] * bool(code)


def test_only_a_case_whose_value_may_have_agreed_by_chance_is_repeated(tmp_path):
    # The base says `warm` three times and then `cold`. The branch begins with `cold`.
    reply = "{'id': str(uuid.uuid4()), 'cache': args and %s[count('${OUTSIDE}%s') - 1]}"
    base = reply % (["warm"] * 3 + ["cold"] * 7, "base")
    head = reply % (["cold", "warm"] * 5, "head")
    calls = "chance: [{call: ask, args: {a: 1}}]\nids: [{call: ask}]"
    writing = (SERVERS / "evaluating.py").read_text().replace('Hint": True', 'Hint": False')
    project = repository(tmp_path, base, head, calls, files={"server.py": writing})
    assert diff(project)["verdict"] in ("same", "inconclusive")
    assert repeats(project) == {"chance": 4, "ids": 3}


def test_the_builds_own_folder_costs_both_sides_the_same(tmp_path):
    found = diff(repository(tmp_path, "[f'{HERE}/guide-{n}.md' for n in range(50)]"))
    assert found["reply_tokens"]["ask"]["before"] == found["reply_tokens"]["ask"]["after"]
    assert found["verdict"] == "same"


def with_client_settings(folder):
    entry = {"command": "python3", "args": ["server.py"], "env": {"OUTSIDE": f"{folder}/outside"}}
    files = {".mcp.json": json.dumps({"mcpServers": {"mine": entry}})}
    return repository(folder, "count('$OUTSIDE') > 0", calls=None, files=files)


def test_drafted_calls_wait_for_the_lines_that_allow_what_was_found(tmp_path):
    project = with_client_settings(tmp_path)
    lines = diff(project, code=4)["error"].partition("\n")[2]
    assert calls_made(tmp_path) == 0
    write_files(project, {".assay/config.yaml": lines})
    diff(project)
    assert calls_made(tmp_path) == 7


def test_a_terminal_is_asked_and_a_yes_is_kept(tmp_path):
    project = with_client_settings(tmp_path)
    for answer, code, calls in ((b"\n", 4, 0), (b"y\n", 0, 7)):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        streams = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.DEVNULL}
        done = subprocess.run([ASSAY, "diff", "main"], cwd=project, timeout=120, **streams)
        assert b"OUTSIDE" in os.read(ours, 4096)
        os.close(ours)
        os.close(theirs)
        assert (done.returncode, calls_made(tmp_path)) == (code, calls)
    kept = yaml.safe_load((project / ".assay/config.yaml").read_text())
    assert kept == {"command": ["python3", "server.py"], "env": {"OUTSIDE": f"{tmp_path}/outside"}}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("command", ["diff", "run"])
def test_no_call_is_made_after_a_kill(tmp_path, command, number):
    # The first call is answered only once Assay has gone.
    gone = tmp_path / "gone"
    wait = f"any(time.sleep(0.01) for _ in iter(lambda: os.path.exists('{gone}'), True))"
    project = repository(tmp_path, f"[count('$OUTSIDE'), count('new'), {wait}]", calls=None)
    server = {"command": PYTHON, "args": ["server.py"], "env": {"OUTSIDE": f"{tmp_path}/outside"}}
    plan = [{"call": "ask"}] * 5
    study = {
        "question": "Ask.",
        "oracle": "baseline",
        "cases": [{"name": "one", "plan": plan}],
        "arms": {"a": {"server": "mine"}, "b": {"server": "mine"}},
    }
    files = {
        "config.yaml": {"studies": ["study.yaml"], "servers": {"mine": server}},
        "study.yaml": study,
        ".assay/config.yaml": {"command": COMMAND, "env": server["env"]},
        ".assay/calls.yaml": {"one": plan},
    }
    write_files(project, {name: json.dumps(value) for name, value in files.items()})
    words = [ASSAY, command, *["main"] * (command == "diff")]
    hear = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    with subprocess.Popen(words, cwd=project, preexec_fn=hear) as run:
        while not calls_made(tmp_path):
            assert run.poll() is None
            time.sleep(0.05)
        started = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(number)
        run.wait(timeout=60)
    gone.touch()
    assert not psutil.wait_procs(started, timeout=30)[1]
    assert calls_made(tmp_path) == 1
    if command == "diff":  # what the cut replay wrote is not in the next run's build
        for file in project.glob(".assay/work/cache/runtimes/*/src/new"):
            assert not (file.parents[1] / ".assay-intact").exists()
