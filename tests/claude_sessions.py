"""Runs the pinned Claude Code through several prompts, which a trial cannot do.

The model is a script on loopback that counts tokens as a provider would, and keeps what it said.
"""

import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from helpers import PYTHON, ROOT, SERVERS
from real_transcripts import state_usage, usage_of

from assay.measure.clients.adapter import Setup
from assay.measure.clients.claude import Claude
from assay.measure.models.apis.anthropic import AnthropicApi
from assay.measure.models.apis.api import event_stream
from assay.prepare.runtimes.programs import provide
from assay.spec.config import CLIENTS


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        if not self.path.partition("?")[0].endswith("/messages") or not self.server.turns:
            self.send_error(404)
            return
        number = self.server.requests
        self.server.requests += 1
        api = AnthropicApi()
        events = api.script(self.server.turns.pop(0), number, None)
        state_usage(api, events, usage_of(number))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(event_stream(events))

    def log_message(self, *arguments):
        pass


@contextmanager
def claude_in(home):
    """Yields a function that gives one prompt, and returns the file of what was printed."""
    model = HTTPServer(("127.0.0.1", 0), Model)
    model.requests = 0
    toy = [PYTHON, "-S", str(SERVERS / "toy.py")]
    url = f"http://127.0.0.1:{model.server_port}"
    invocation = Claude().invoke(Setup(CLIENTS["claude-direct"], str(home), toy, url, "dummy", 60))
    home.mkdir(parents=True)
    (home / "mcp.json").write_text(invocation.files["mcp.json"])
    command = [provide(ROOT, "claude").folder(ROOT) / "claude", *invocation.args]
    command[command.index("--tools") + 1] = "Agent"
    env = {"HOME": str(home), "TMPDIR": str(home), "PATH": os.defpath, **invocation.env}
    env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"  # so that the requests come in one order

    def ask(prompt, turns, *flags):
        model.turns = list(turns)
        stream = home / f"stream-{model.requests}.jsonl"
        with stream.open("wb") as out:
            options = {"cwd": home, "env": env, "stdout": out, "timeout": 120}
            subprocess.run([*command, *flags], input=prompt.encode(), check=True, **options)
        assert not model.turns
        return stream

    threading.Thread(target=model.serve_forever, daemon=True).start()
    try:
        yield ask
    finally:
        model.shutdown()
        model.server_close()
