"""Users' Python functions: the modules beside them, and their time limits."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from assay.base import commands, function_worker, functions
from assay.base.errors import AssayError
from assay.engine.stages import find_facts
from assay.engine.workflow import keys
from assay.judge.grades.answer import scripted_answer
from assay.spec.load import load
from assay.spec.plans import templates
from assay.spec.plans.reads import Reads


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def with_oracle(workspace, source, **changes):
    write(workspace.root, {"judge/oracle.py": source})
    workspace.study |= {"oracle": {"python": "judge/oracle.py:facts"}} | changes
    return load(workspace.save().root).cohorts()[0]


def test_two_folders_each_import_their_own_module(tmp_path):
    path = list(sys.path)
    for folder in "ab":
        files = {
            "main.py": "def name():\n    import helpers\n    return helpers.NAME",
            "helpers.py": "import parts.deep\nNAME = parts.deep.NAME",
            "parts/deep.py": "from .last import NAME",
            "parts/last.py": f"NAME = {folder!r}",
        }
        write(tmp_path / folder, files)
    assert [functions.call(tmp_path, f"{folder}/main.py:name") for folder in "aba"] == list("aba")
    assert sys.path == path


@pytest.mark.parametrize("name", ["json", "yaml"])
def test_a_file_named_after_a_library_still_imports_that_library(tmp_path, name):
    write(tmp_path, {f"{name}.py": f"import {name}\ndef has(): return hasattr({name}, 'dump')"})
    assert functions.call(tmp_path, f"{name}.py:has")


def test_an_oracle_imports_its_sibling_and_may_print(workspace):
    write(workspace.root, {"judge/count.py": "N = 7"})
    source = "from count import N\ndef facts(path, params):\n    print('hm')\n    return {'n': N}"
    assert find_facts(with_oracle(workspace, source)) == {"n": 7, "total": 50}


@pytest.mark.parametrize(
    ("key", "setting"),
    [
        (keys.facts, {}),
        (keys.facts, {"oracle": {"command": ["python3", "judge/oracle.py"]}}),
        (keys.grader, {"grading": {"compare": {"total": {"python": "judge/oracle.py:f"}}}}),
    ],
)
def test_only_an_edit_to_an_imported_sibling_recomputes(workspace, key, setting):
    files = {"judge/first.py": "import second", "judge/second.py": "", "judge/other.py": ""}
    write(workspace.root, files)
    cohort = with_oracle(workspace, "def facts(path, params):\n    import first", **setting)
    table = partial(keys.code_table, workspace.root)
    before = key(cohort, table)
    write(workspace.root, {"judge/other.py": "N = 1"})
    assert key(cohort, table) == before
    write(workspace.root, {"judge/second.py": "N = 1"})
    assert key(cohort, table) != before


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 1 / 0", "oracle.py:facts raised ZeroDivisionError"),
        ("return {'n': {1}}", "as a JSON object"),
        ("import os; os._exit(0)", "ended its process"),
    ],
)
def test_a_broken_oracle_is_explained(workspace, body, words):
    with pytest.raises(AssayError, match=words):
        find_facts(with_oracle(workspace, f"def facts(path, params): {body}"))


def test_an_oracle_that_never_ends_is_stopped(workspace, monkeypatch):
    monkeypatch.setattr(commands, "MAX_SECONDS", 0.5)
    source = "import threading\ndef facts(path, params): threading.Event().wait()"
    with pytest.raises(AssayError, match=r"oracle\.py:facts .* did not end within"):
        find_facts(with_oracle(workspace, source))


def test_graders_share_a_process_until_one_passes_its_limit(tmp_path):
    source = "import os\ndef pid(): return os.getpid()\ndef spin():\n    while True: pass"
    write(tmp_path, {"g.py": source})
    first, second = (function_worker.call(tmp_path, "g.py:pid", 60) for _ in "12")
    assert first == second
    with pytest.raises(AssayError, match=r"g\.py:spin did not return within 0\.2 s"):
        function_worker.call(tmp_path, "g.py:spin", 0.2)
    assert not psutil.pid_exists(first)
    assert function_worker.call(tmp_path, "g.py:pid", 60) != first


@pytest.mark.parametrize(
    "call",
    ["function_worker.call(root, 'g.py:f', 600)", "function_process.call_for_json(root, 'g.py:f')"],
)
def test_a_grader_or_an_oracle_dies_with_assay(tmp_path, call):
    kill = "os.kill(os.getppid(), 9); time.sleep(600)"
    write(tmp_path, {"g.py": f"import os, time\ndef f():\n    held = open('pipe', 'w'); {kill}"})
    os.mkfifo(tmp_path / "pipe")
    modules = "from assay.base import function_process, function_worker; import pathlib"
    script = f"{modules}; root = pathlib.Path.cwd(); {call}"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as assay:
        assert (tmp_path / "pipe").read_text() == ""  # it ends only when the function is gone
    assert assay.returncode == -9


@pytest.mark.parametrize("in_thread", [False, True])
def test_an_answer_whose_pattern_never_ends_is_overdue(monkeypatch, in_thread):
    monkeypatch.setattr(templates, "MAX_SEARCH_SECONDS", 0.05)
    template = {"n": "{{ text | findall('(a|aa)+$') }}"}
    fill = partial(scripted_answer, template, {"text": "a" * 80 + "!"}, [], Reads([]))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(fill).result() if in_thread else fill()
    assert answer.is_overdue
    assert "findall did not end" in answer.reason
