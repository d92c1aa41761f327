"""Downloads from a server on loopback, and the cache that they go to."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from assay.base.errors import AssayError
from assay.prepare.corpus.cache import fetch
from assay.spec.pins import Artifact

DATA = b"pinned bytes\n" * 1000
SHA256 = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def origin(monkeypatch):
    """A web server that gives the queued answers, and then the data."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            status, body, length = server.queue.pop(0) if server.queue else (200, DATA, len(DATA))
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.setattr("assay.prepare.corpus.download.time.sleep", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.queue, server.paths = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.pin = Artifact(url=f"{server.url}/a.bin?token=hush", sha256=SHA256, bytes=len(DATA))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def cached(root):
    return [path for path in root.glob("cache/artifacts/*/*") if path.is_file()]


def test_retries_then_caches_and_heals(origin, tmp_path):
    origin.queue = [(503, b"", 0), (200, DATA[:100], len(DATA))]
    path = fetch(tmp_path, "a", origin.pin)
    assert path == tmp_path / "cache/artifacts" / SHA256 / "a.bin"
    assert fetch(tmp_path, "a", origin.pin).read_bytes() == DATA
    assert len(origin.paths) == 3
    path.chmod(0o644)
    path.write_bytes(b"rot")
    assert fetch(tmp_path, "a", origin.pin).read_bytes() == DATA


@pytest.mark.parametrize(
    ("answer", "requests", "words"),
    [
        ((404, b"", 0), 1, "HTTP 404"),
        ((503, b"", 0), 4, "HTTP 503"),
        ((200, b"x" * 2**21, 2**21), 1, "larger than"),
        ((200, b"other", 5), 1, f"{SHA256}, found {hashlib.sha256(b'other').hexdigest()}"),
    ],
    ids=["missing", "down", "huge", "different"],
)
def test_a_bad_download_leaves_nothing(origin, tmp_path, answer, requests, words):
    origin.queue = [answer] * 9
    with pytest.raises(AssayError, match=words) as error:
        fetch(tmp_path, "a", origin.pin)
    assert "hush" not in str(error.value)
    assert (len(origin.paths), cached(tmp_path)) == (requests, [])


def test_the_users_proxy_is_used(origin, tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", origin.url)
    monkeypatch.setenv("no_proxy", "")
    fetch(tmp_path, "a", Artifact(url="http://127.0.0.1:9/a.bin", sha256=SHA256))
    assert origin.paths == ["http://127.0.0.1:9/a.bin"]
