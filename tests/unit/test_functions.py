"""Users' Python functions: the modules beside them, and an oracle's time limit."""

import sys
from functools import partial

import pytest

from assay.base import commands, functions
from assay.base.errors import AssayError
from assay.engine.stages import find_facts
from assay.engine.workflow import keys
from assay.spec.load import load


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
