"""An imported server means what it meant to its own client."""

import json
import os

import pytest
from helpers import write_files

from assay.base.errors import AssayError
from assay.spec.client_settings.importer import Importer
from assay.spec.config import Server


@pytest.fixture
def take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("REGION", "PROXY", "TOKEN"):
        monkeypatch.delenv(name, raising=False)
    write_files(tmp_path, {"shop/src/server.py": "", "shop/bin/serve": ""})

    def importer(name, settings):
        text = settings if isinstance(settings, str) else json.dumps(settings)
        write_files(tmp_path, {name: text})
        found = Importer(tmp_path / name, tmp_path / "bench")
        for server in found.servers.values():
            Server(**server)
        assert "planted" not in str([found.servers, found.notes])
        return found

    return importer


def one(block="mcpServers", **fields):
    return {block: {"shop": {"command": "python3", **fields}}}


@pytest.mark.parametrize(
    ("file", "block", "script"),
    [
        (".mcp.json", "mcpServers", "src/server.py"),
        (".mcp.json", "mcpServers", "${CLAUDE_PROJECT_DIR}/src/server.py"),
        (".mcp.json", "mcpServers", "${PROJECT}/src/server.py"),
        (".vscode/mcp.json", "servers", "./src/server.py"),
        (".vscode/mcp.json", "servers", "${workspaceFolder}${/}src${pathSeparator}server.py"),
        (
            ".cursor/mcp.json",
            "mcpServers",
            "${userHome}/../${workspaceFolderBasename}/src/server.py",
        ),
        (".gemini/settings.json", "mcpServers", "$PROJECT/src/server.py"),
    ],
)
def test_paths_start_at_the_project(take, tmp_path, monkeypatch, file, block, script):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("PROJECT", str(tmp_path / "shop"))
    found = take(f"shop/{file}", one(block, args=[script]))
    assert found.servers == {
        "shop": {"command": "python3", "args": ["../shop/src/server.py"], "cwd": "../shop"}
    }
    assert not found.variables


def test_paths_start_at_a_declared_folder(take):
    found = take("shop/.mcp.json", one(command="../bin/serve", args=["server.py", "."], cwd="src"))
    server = found.servers["shop"]
    assert os.path.normpath(found.workspace / server["command"]).endswith("shop/bin/serve")
    assert (server["args"], server["cwd"]) == (
        ["../shop/src/server.py", "../shop/src"],
        "../shop/src",
    )


def test_a_default_serves_where_nothing_is_exported(take, monkeypatch):
    env = {"REGION": "${REGION:-eu-west-1}", "PROXY": "${PROXY:-}", "TOKEN": "${TOKEN:-planted}"}
    found = take("shop/.mcp.json", one(env=env))
    assert found.servers["shop"]["env"] == {"REGION": "eu-west-1", "PROXY": "", "TOKEN": "${TOKEN}"}
    assert "'shop': REGION is not set, so its default was taken." in found.notes
    monkeypatch.setenv("REGION", "north")
    assert take("shop/.mcp.json", one(env=env)).servers["shop"]["env"]["REGION"] == "${REGION}"


def test_only_gemini_reads_a_bare_dollar(take):
    settings = one(args=["$REGION", "{{ x }}"])
    as_text = '{{ "{{ x }}" }}'
    assert take("shop/.mcp.json", settings).servers["shop"]["args"] == ["$REGION", as_text]
    assert take("shop/.gemini/settings.json", settings).servers["shop"]["args"][0] == "${REGION}"


def test_desktop_has_no_project_and_no_variables(take):
    found = take("Claude/claude_desktop_config.json", one(env={"REGION": "${REGION}"}))
    assert "cwd" not in found.servers["shop"]
    assert "Claude Desktop passes ${REGION} on as it stands" in found.notes[0]


@pytest.mark.parametrize(
    "saved",
    ["REGION=north\nTOKEN=planted\n", '\ufeffexport REGION="north" # a\r\n\r\nTOKEN = planted'],
)
def test_an_env_file_and_inputs(take, tmp_path, saved):
    write_files(tmp_path, {"shop/.env": saved})
    settings = one("servers", envFile="${workspaceFolder}/.env", env={"MODE": "${input:mode}"})
    found = take(
        "shop/.vscode/mcp.json", settings | {"inputs": [{"id": "mode", "default": "fast"}]}
    )
    assert found.servers["shop"]["env"] == {"MODE": "fast", "REGION": "north", "TOKEN": "${TOKEN}"}
    assert found.variables == {"TOKEN"}


def test_a_missing_env_file_is_named(take):
    [note] = take("shop/.cursor/mcp.json", one(envFile=".env")).notes
    assert "shop/.env was left out" in note


CODEX = """
model = "gpt-5.5"
[mcp_servers.shop]
command = "python3"
args = ["src/server.py"]
env_vars = ["REGION", "PROXY"]
enabled_tools = ["get"]
[mcp_servers.shop.env]
TOKEN = "planted"
[mcp_servers.far]
url = "https://shop.test/mcp"
bearer_token_env_var = "FAR_TOKEN"
env_http_headers = { X-Team = "TEAM" }
[mcp_servers.old]
command = "old"
enabled = false
"""


def test_codex(take, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    found = take("shop/.codex/config.toml", CODEX)
    assert found.servers["shop"]["env"] == {"REGION": "${REGION}", "TOKEN": "${TOKEN}"}
    assert found.servers["far"]["headers"] == {
        "X-Team": "${TEAM}",
        "Authorization": "Bearer ${FAR_TOKEN}",
    }
    assert "'shop': Assay has no such setting as enabled_tools." in found.notes
    assert "'old' was left out: it is disabled." in found.notes


@pytest.mark.parametrize(
    "settings",
    [
        one(disabled=True),
        one() | {"mcp": {"excluded": ["shop"]}},
        one() | {"mcp": {"allowed": ["other"]}},
        one(type="sse", url="https://shop.test/events"),
        one(command="${TOKEN}/serve"),
    ],
)
def test_what_is_left_out_is_named(take, settings):
    found = take("shop/.gemini/settings.json", settings)
    assert found.servers == {}
    assert found.notes[0].startswith("'shop' was left out")


def test_claude_codes_own_file_has_servers_for_each_project(take, tmp_path):
    own = one(args=["src/server.py"])
    projects = {str(tmp_path / "shop"): own, "/other": own | {"disabledMcpServers": ["shop"]}}
    found = take("home/.claude.json", {"projects": projects})
    assert [server["args"] for server in found.servers.values()] == [["../shop/src/server.py"]]


def test_two_secrets_never_share_a_variable(take):
    servers = {name: {"command": "x", "env": {"TOKEN": f"planted-{name}"}} for name in "ab"}
    assert take("shop/.mcp.json", {"mcpServers": servers}).variables == {"TOKEN", "B_TOKEN"}


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        ("postgres://me:${TOKEN}@db/shop", True),
        ("https://api.shop.test/v2", True),
        ("${PROXY}:/opt/bin", True),
        ("postgres://me:planted@${REGION}/shop", False),
        ("https://hooks.shop.test/planted0123456789abcdef", False),
    ],
)
def test_a_value_is_kept_unless_it_may_hold_a_secret(take, value, kept):
    found = take("shop/.mcp.json", one(env={"WHERE": value}))
    assert found.servers["shop"]["env"]["WHERE"] == (value if kept else "${WHERE}")


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("config.toml", "[mcp_servers.a\n", "is not TOML in UTF-8.*line 1"),
        (
            "mcp.json",
            '{"mcpServers": {"a": {"command": "x", "args": "-v"}}}',
            "arguments in a list",
        ),
        ("mcp.json", "[]", "has no 'mcpServers'"),
    ],
)
def test_a_broken_file_is_named(take, file, text, words):
    with pytest.raises(AssayError, match=words):
        take(file, text)
