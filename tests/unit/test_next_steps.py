"""A first try that cannot work is told what will."""

import json

import pytest
from pydantic import ValidationError

from assay.base.commands import run
from assay.base.errors import AssayError
from assay.prepare.sides.revisions import WORKING_TREE, Revision
from assay.prepare.sides.start import find_start
from assay.spec.config import Install


def test_the_top_of_a_workspace_names_the_servers_folder(tmp_path, monkeypatch):
    sdk = {"@modelcontextprotocol/sdk": "^1"}
    manifests = {
        ".": json.dumps({"private": True, "devDependencies": sdk}),
        "packages/core": json.dumps({"main": "dist/index.js"}),
        "packages/broken": '{"name": "mcp",',
        "packages/my server": json.dumps({"bin": "dist/index.js", "dependencies": sdk}),
    }
    run(["git", "init", "-q", tmp_path])
    for folder, text in manifests.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / "package.json").write_text(text)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AssayError) as raised:
        find_start(Revision(tmp_path, tmp_path, None, WORKING_TREE))
    assert str(raised.value).splitlines()[1:] == ["  cd 'packages/my server' && assay diff"]


@pytest.mark.parametrize(
    "install",
    [
        {"pypi": "server==1.0 mcp<2"},
        {"pypi": ["server==1.0", "mcp<2"]},
        {"pypi": "server==1.0", "build": "pip install mcp==1.9.4"},
        {"npm": "@x/server@1.0.0 zod@3"},
    ],
)
def test_a_second_package_is_sent_to_pins(install):
    with pytest.raises(ValidationError, match="in 'pins'"):
        Install(**install)


@pytest.mark.parametrize(
    "package",
    ["zod@>=3 <4", "zod@3 || 4", "mcp >= 1", "mcp==1; os_name == 'posix'", "my dir/a.whl"],
)
def test_one_package_may_have_spaces(package):
    assert Install(pypi=package).pypi == package
