"""`assay record` between real processes."""

import json
import os
import random
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from subprocess import PIPE
from threading import Thread

import anyio
import pytest
from helpers import ASSAY, SERVERS
from mcp import Client, StdioServerParameters

from assay.tasks.read import read_all

TOY = [sys.executable, str(SERVERS / "toy.py")]
ROWS = {"name": "rows", "arguments": {"limit": 2}}
GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def recording(folder, *command):
    return [ASSAY, "record", "--to", str(folder), "--", *command]


def run(command, data=b"", **options):
    """Returns once stderr has closed, and so once the recording is whole."""
    return subprocess.run(command, input=data, capture_output=True, timeout=60, **options)


def request(id_, method, params):
    message = {"jsonrpc": "2.0", "id": id_, "method": method, "params": params}
    return json.dumps(message).encode() + b"\n"


def files_in(folder):
    return sorted(folder.glob("*.jsonl"))


def uses_in(folder):
    [transcript] = read_all(files_in(folder))
    return [use for task in transcript.tasks for use in task.uses]


def wait_until(is_so):
    deadline = time.monotonic() + 30
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_any_bytes_pass_unchanged_with_stderr_and_the_exit_code(tmp_path):
    data = random.Random(1).randbytes(200_000) + b"\r\n" + b"x" * 17 * 2**20 + b"\nno end"
    done = run(recording(tmp_path, "sh", "-c", r"cat; printf 'a\377' >&2; exit 7"), data)
    assert (done.stdout == data, done.stderr, done.returncode) == (True, b"a\xff", 7)
    [file] = files_in(tmp_path)
    entries = [json.loads(line) for line in file.read_bytes().splitlines()]
    assert [entry["bytes"] for entry in entries if "bytes" in entry] == [17 * 2**20 + 1] * 2
    assert entries[-1]["text"] == "no end"


@pytest.mark.parametrize(
    "server",
    [
        ["env"],
        ["grep", "^Sig[IB]", "/proc/self/status"],
        ["ls", "/proc/self/fd"],
        ["sh", "-c", 'pwd; printf "%s|" "$@"', "sh", "--to", "--", "", "-h", b"\xff"],
    ],
)
def test_the_server_starts_as_it_would_alone(tmp_path, server):
    # With no locale, Python adds LC_CTYPE to its own environment.
    given = {"PATH": os.defpath, "PYTHONPATH": os.pathsep.join(sys.path), "ODD": "${UNSET} é"}
    alone = run(server, env=given, cwd=tmp_path).stdout
    assert alone
    assert run(recording(tmp_path, *server), env=given, cwd=tmp_path).stdout == alone


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_server_and_its_last_words_come_back(tmp_path, send):
    script = "trap 'echo bye; exit 9' TERM; echo ready; read line"
    command = recording(tmp_path, "sh", "-c", script)
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True) as server:
        assert server.stdout.readline() == b"ready\n"
        send(server.pid, signal.SIGTERM)
        assert (server.stdout.read(), server.wait()) == (b"bye\n", 9)


def test_nothing_stays_behind_a_server_that_ends_first(tmp_path):
    command = recording(tmp_path, "sh", "-c", "kill -KILL $$")
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as server:
        assert (server.stdout.read(), server.stderr.read()) == (b"", b"")
        assert server.wait() == -signal.SIGKILL


def test_a_recording_is_readable_after_everything_is_killed(tmp_path):
    command = recording(tmp_path, *TOY)
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True) as server:
        server.stdin.write(request(1, "tools/call", ROWS))
        server.stdin.flush()
        reply = json.loads(server.stdout.readline())
        wait_until(lambda: any(b"ev_1" in file.read_bytes() for file in files_in(tmp_path)))
        os.killpg(server.pid, signal.SIGKILL)
    assert [use.reply.message for use in uses_in(tmp_path)] == [reply]


def test_each_connection_has_a_private_file_that_git_ignores(tmp_path):
    for _ in range(2):
        run([ASSAY, "record", "cat"], b"{}\n", env=os.environ | {"HOME": str(tmp_path)}, umask=0)
    folder = tmp_path / ".local/state/assay/recordings"
    modes = [path.stat().st_mode & 0o777 for path in (folder, *files_in(folder))]
    assert modes == [0o700, 0o600, 0o600]
    run(["git", "init"], cwd=tmp_path, check=True)
    assert run(["git", "status", "--porcelain"], cwd=tmp_path, check=True).stdout == b""


def small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))


@pytest.mark.parametrize(("folder", "limit"), [("file/below", None), ("full", small_files)])
def test_a_failure_to_record_breaks_nothing(tmp_path, folder, limit):
    (tmp_path / "file").touch()
    data = b"{}\n" * 100_000
    done = run(recording(tmp_path / folder, "cat"), data, preexec_fn=limit)
    assert (done.stdout == data, done.returncode) == (True, 0)
    [warning] = done.stderr.decode().splitlines()
    assert f"not recording to {tmp_path / folder}" in warning


def test_secrets_that_a_server_repeats_reach_the_client_but_not_the_file(tmp_path):
    given = {
        "API_TOKEN": "planted-one",
        "GITHUB_PAT": "planted-two",
        "DATABASE": "postgres://me:planted-three@db/x",
        "REGION": "plain-value",
    }
    flags = ["--api-key", "planted-four", "--header", "Authorization: Bearer planted-five"]
    command = recording(tmp_path, "sh", "-c", 'env; echo "$@"', "sh", *flags)
    done = run(command, env={"PATH": os.defpath, "PYTHONPATH": os.pathsep.join(sys.path)} | given)
    [file] = files_in(tmp_path)
    assert done.stdout.count(b"planted") == 5
    assert "planted" not in file.read_text()
    assert "plain-value" in file.read_text()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "Give either"),
        (["--", "./no-such-server"], "Cannot start './no-such-server'"),
        (["--url", "localhost/planted"], "Write --url in full"),
        (["--url", "http://127.0.0.1:1", "--header", "Bearer planted"], "'NAME: VALUE'"),
        (["--url", "http://127.0.0.1:1", "--header", "A: ${UNSET}"], "UNSET is not set"),
    ],
)
def test_a_slip_in_the_settings_is_named(tmp_path, arguments, said):
    done = run([ASSAY, "record", "--to", tmp_path, *arguments], text=True, data="")
    assert done.returncode and not done.stdout
    assert said in done.stderr
    assert "Traceback" not in done.stderr and "planted" not in done.stderr


@contextmanager
def http_server(*options):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [sys.executable, SERVERS / "sdk_server.py", str(port), *options]
    with subprocess.Popen(command, env=os.environ | {"WANTS": "Bearer planted-token"}) as server:
        try:
            wait_until(is_listening)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def url():
    with http_server() as address:
        yield address


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_sdk_client_reaches_an_http_server(tmp_path, url, mode):
    header = "Authorization: Bearer ${LOGIN}"
    bridge = StdioServerParameters(
        command=ASSAY,
        args=["record", "--to", str(tmp_path), "--url", url, "--header", header],
        env=os.environ | {"LOGIN": "planted-token"},
    )

    async def converse():
        async with Client(bridge, mode=mode) as client:
            await client.list_tools()
            await client.call_tool("planted-token", {})
            return await client.call_tool("words", {"count": 50_000})

    assert anyio.run(converse).content[0].text == " word" * 50_000
    unknown, words = uses_in(tmp_path)
    assert (words.server, words.call.args) == ("sdk-server", {"count": 50_000})
    assert words.reply.text == " word" * 50_000
    assert unknown.reply.error
    assert "planted" not in files_in(tmp_path)[0].read_text()


def test_requests_that_do_not_wait_are_all_answered_before_the_bridge_ends(tmp_path):
    calls = [request(n, "tools/call", {"name": "words", "arguments": {"count": n}}) for n in (1, 2)]
    initialized = b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n'
    data = request(0, "initialize", GREETING) + initialized + b"".join(calls).rstrip()
    with http_server("json") as address:
        options = ["--url", address, "--header", "authorization:Bearer planted-token"]
        done = run([ASSAY, "record", "--to", tmp_path, *options], data)
    assert (len(done.stdout.splitlines()), done.stderr, done.returncode) == (3, b"", 0)
    assert [use.reply.text for use in uses_in(tmp_path)] == [" word", " word word"]


def test_a_refused_request_gets_an_error_and_the_bridge_goes_on(tmp_path, url):
    data = request(0, "initialize", GREETING) + b"noise\n" + request("b", "ping", {})
    done = run([ASSAY, "record", "--to", tmp_path, "--url", url], data)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply["id"] for reply in replies] == [0, "b"]
    assert all("HTTP 401" in reply["error"]["message"] for reply in replies)


def test_the_bridge_passes_on_the_servers_own_stream_and_ends_the_session(tmp_path):
    notice = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
    greeting = {"jsonrpc": "2.0", "id": 0, "result": {"protocolVersion": "2025-06-18"}}
    ended = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self, kind, body):
            self.send_response(200)
            self.send_header("content-type", kind)
            self.send_header("mcp-session-id", "s1")
            self.end_headers()
            self.wfile.write(body.encode())

        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            self.answer("application/json", json.dumps(greeting, indent=2) if "id" in asked else "")

        def do_GET(self):
            self.answer("text/event-stream", f"data: {json.dumps(notice)}\r\n\r\n")

        def do_DELETE(self):
            ended.append((self.headers["mcp-session-id"], self.headers["mcp-protocol-version"]))
            self.answer("text/plain", "")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        command = [
            ASSAY,
            "record",
            "--to",
            tmp_path,
            f"--url=http://127.0.0.1:{server.server_port}",
        ]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, bufsize=0) as bridge:
            bridge.stdin.write(request(0, "initialize", GREETING))
            bridge.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
            assert [json.loads(bridge.stdout.readline()) for _ in range(2)] == [greeting, notice]
            bridge.terminate()
            assert bridge.wait(30) == 0
        server.shutdown()
    assert ended == [("s1", "2025-06-18")]
