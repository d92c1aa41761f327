"""What is recorded, what goes out, and which requests are the same."""

import gzip
import json
import os
import time
import uuid
from base64 import b64encode
from itertools import count
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from origin import origin

from assay.base.errors import AssayError
from assay.measure.backend import har
from assay.measure.backend.answers import Recorder, Replayer, Visit
from assay.measure.backend.credentials import Credentials
from assay.measure.backend.key import key_of
from assay.measure.backend.masks import Masks
from assay.measure.backend.messages import MAX_BODY_BYTES, Request, Response
from assay.measure.backend.proxy import Proxy
from assay.measure.backend.recordings import FOLDER, Recordings
from assay.measure.backend.upstream import Upstream
from assay.spec.backend import Backend
from assay.spec.config import Server

TOKEN, DUMMY = "s3cr3t/T0ken+value", "dummy0token0value"
FORM = [("content-type", har.FORM)]
PAIRS = st.lists(st.tuples(st.text(min_size=1), st.text()), unique_by=lambda it: it[0], max_size=4)
DATA = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda it: st.lists(it) | st.dictionaries(st.text(), it),
    max_leaves=5,
)


def key(target="/", headers=(), body=b""):
    return key_of(Request("POST", "https://api.localhost", target, list(headers), body))


@given(PAIRS, PAIRS)
def test_two_queries_or_forms_are_the_same_only_if_their_pairs_are(one, other):
    texts = urlencode(one), urlencode(other[::-1])
    queries = [key(f"/?{text}") for text in texts]
    forms = [key("/", FORM, text.encode()) for text in texts]
    for first, second in (queries, forms):
        assert first.matches(second, 0) == (dict(one) == dict(other))
    assert key(f"/?{urlencode(one[::-1])}") == queries[0]


@given(DATA, DATA)
def test_two_json_bodies_are_the_same_only_if_their_data_is(one, other):
    laid_out = key(body=json.dumps(one, indent=2, sort_keys=True).encode())
    assert laid_out == key(body=json.dumps(one).encode())
    assert laid_out.matches(key(body=json.dumps(other).encode()), 0) == (one == other)


@given(
    PAIRS, st.binary() | DATA.map(lambda it: json.dumps(it).encode()), st.booleans(), st.binary()
)
def test_a_file_gives_back_what_was_recorded(pairs, body, is_form, reply):
    asked = key(f"/a%20b?{urlencode(pairs * 2)}", FORM * is_form, body)
    text = har.dumps([har.Exchange(asked, [Response(200, [], reply)], "2026-01-01")])
    [read] = har.loads("\ufeff" + text.replace("\n", "\r\n"), "a.har", "a.har")
    assert (read.key, read.replies[0].body) == (asked, reply)


@pytest.mark.parametrize(
    ("name", "counts"),
    [("accept", True), ("x-goog-fieldmask", True), ("range", True), ("user-agent", False)],
)
def test_a_header_counts_unless_it_only_describes_the_client(name, counts):
    assert key(headers=[(name, "a")]).matches(key(headers=[(name, "b")]), 0) is not counts


@pytest.mark.parametrize("text", ["", "[]", '{"log": {"entries": [{}]}}', "<<<<<<< HEAD"])
def test_a_damaged_file_is_named(text):
    with pytest.raises(AssayError, match=r"backend/a\.har: .* is not HAR .*--record"):
        Recordings({"a.har": text})


class Project:
    def __init__(self, folder, server):
        self.folder, self.server = folder, server

    def start(self, record=False):
        recordings = Recordings.read(self.folder)
        masks = Masks({"TOKEN": [TOKEN if record else DUMMY]}, recordings.bodies())
        self.answers = Replayer(recordings, masks)
        if record:
            self.answers = Recorder(recordings, masks, Upstream([self.server.authority]))
        self.server.seen.clear()
        return self.visit()

    def visit(self, side="base", file="case.har", may_write=False):
        self.current = Visit(side, file, may_write)
        self.answers.begin(self.current)
        return self

    def ask(self, target, headers=(), body=b"", method=None):
        method = method or ("POST" if body else "GET")
        request = Request(method, f"https://{self.server.host}", target, list(headers), body)
        return self.answers.answer(request, self.current)

    def save(self):
        self.answers.recordings.save(self.folder)
        return "".join(file.read_text() for file in sorted((self.folder / FOLDER).glob("*")))


@pytest.fixture
def project(tmp_path):
    with origin(lambda seen: (200, {}, {"path": seen.path[:2]}), tmp_path) as server:
        yield Project(tmp_path, server)


@pytest.mark.parametrize(
    ("method", "sent", "replayed"),
    [
        (
            "GET",
            (200, {"Content-Encoding": "gzip"}, gzip.compress(b"hi")),
            Response(200, [], b"hi"),
        ),
        ("GET", (200, {"Transfer-Encoding": "chunked"}, b"\xff"), Response(200, [], b"\xff")),
        ("GET", (302, {"Location": "/b"}, b""), Response(302, [("location", "/b")])),
        (
            "GET",
            (404, {"Set-Cookie": "s=1", "X-Total": "0"}, b""),
            Response(404, [("x-total", "0")]),
        ),
        ("DELETE", (204, {}, b""), Response(204)),
        ("HEAD", (200, {}, b"four"), Response(200, [("content-length", "4")])),
    ],
)
def test_a_reply_is_replayed_decoded(project, method, sent, replayed):
    project.server.respond = lambda _: sent
    project.start(record=True).ask("/a", method=method)
    project.save()
    assert project.start().ask("/a", method=method) == replayed
    assert project.server.seen == []


def signed_in(token):
    basic = b64encode(f"me:{token}".encode()).decode()
    return [
        ("/a", [("authorization", f"Bearer {token}"), ("cookie", "session=abcdefgh1")]),
        ("/b", [("authorization", f"Basic {basic}")]),
        ("/c", [("x-acme", token)]),
        (f"/d?{urlencode({'k': token})}",),
        ("/e", FORM, urlencode({"k": token}).encode()),
        ("/f", [], json.dumps({"k": token}).encode()),
    ]


def test_no_credential_is_kept_and_a_dummy_matches_in_its_place(project):
    project.server.respond = lambda _: (200, {}, {"yours": TOKEN})
    project.start(record=True)
    for request in signed_in(TOKEN):
        project.ask(*request)
    assert project.server.seen[0].headers["Authorization"] == f"Bearer {TOKEN}"
    text = project.save()
    assert not any(part in text for part in ("s3cr3t", "T0ken", "abcdefgh1", "bWU6"))
    project.start()
    assert [project.ask(*request).status for request in signed_in(DUMMY)] == [200] * 6
    assert project.ask("/a").status == 400  # a branch that forgot to sign in


def test_an_issued_token_is_not_kept_and_a_later_miss_gets_a_live_one(project):
    issued = []

    def respond(seen):
        if seen.path == "/login":
            issued.append(uuid.uuid4().hex)
            return 200, {}, {"access_token": issued[-1]}
        return 200 if seen.headers["Authorization"] == f"Bearer {issued[-1]}" else 401, {}, {}

    def use(*paths):
        token = json.loads(project.ask("/login", FORM, b"grant=x").body)["access_token"]
        return [project.ask(path, [("authorization", f"Bearer {token}")]).status for path in paths]

    project.server.respond = respond
    for paths, sent in [(["/a"], ["/login", "/a"]), (["/a"], []), (["/a", "/b"], ["/login", "/b"])]:
        project.start(record=True)
        assert set(use(*paths)) == {200}
        assert [each.path for each in project.server.seen] == sent
        text = project.save()
        assert not any(token in text for token in issued)
    project.start()
    assert use("/a", "/b") == [200, 200]


def test_times_and_nonces_are_found_and_another_window_is_a_miss(project, monkeypatch):
    clock = count(1_800_000_000, 2)
    monkeypatch.setattr(time, "time", lambda: next(clock))

    def ask(days=7, page=1):
        since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - days * 86400))
        body = json.dumps({"q": f"updated > {since}", "page": page}).encode()
        return project.ask(f"/a?n={uuid.uuid4()}&t={time.time()}000", body=body).status

    project.start(record=True)
    for side in ("base", "head", "head", "base"):
        project.visit(side)
        ask(), ask(page=2)
    text = project.save()
    first, _ = (each["request"] for each in json.loads(text)["log"]["entries"])
    assert first["url"].endswith("/a?n={{nonce}}&t={{now%2B0s}}")
    assert "updated > {{now-604800s}}" in first["postData"]["text"]
    clock = count(1_900_000_000)
    project.start(record=True)
    assert (ask(), project.server.seen, project.save()) == (200, [], text)
    project.start()
    assert [ask(), ask(page=2), ask(days=1), ask(page=3)] == [200, 200, 400, 400]


def test_another_cases_argument_is_no_nonce(project):
    project.start(record=True).ask("/a?id=ISS-4821")
    project.visit(file="other.har").ask("/a?id=ISS-5107")
    project.visit(file="other.har").ask("/a?id=ISS-5107")
    assert "nonce" not in project.save()


def test_repeats_come_in_order_and_the_last_stays(project):
    states = iter(["queued", "done", "done"])
    project.server.respond = lambda _: (200, {}, next(states).encode())
    project.start(record=True)
    for _ in range(3):
        project.ask("/job")
    project.save()
    project.start()
    assert [project.ask("/job").body for _ in range(4)] == [b"queued", *[b"done"] * 3]
    assert project.visit(file="other.har").ask("/job").body == b"queued"


def test_a_write_goes_out_once_and_what_follows_it_needs_it(project):
    project.start(record=True)
    for side in ("base", "head") * 3:
        project.visit(side, may_write=True).ask("/items", body=b"{}")
        project.ask("/items")
    assert [each.method for each in project.server.seen] == ["POST", "GET"]
    project.save()
    assert project.start().visit(may_write=True).ask("/items").status == 400


def test_of_what_drafting_asks_only_what_a_case_uses_is_kept(project):
    project.start(record=True).visit(file=None)
    project.ask("/kept"), project.ask("/dropped")
    project.visit().ask("/kept")
    assert len(project.server.seen) == 2
    assert [
        each["request"]["url"][-5:] for each in json.loads(project.save())["log"]["entries"]
    ] == ["/kept"]


def test_a_refused_login_is_asked_again_by_the_next_recording(project):
    for status in (401, 200):
        project.server.respond = lambda _, status=status: (status, {}, {})
        assert project.start(record=True).ask("/a").status == status
        project.save()


def test_what_cannot_be_recorded_is_a_miss_with_its_reason(project):
    project.server.respond = lambda _: (200, {}, bytes(MAX_BODY_BYTES + 1))
    assert project.start(record=True).ask("/a").status == 400
    assert list(project.answers.failures.values()) == ["Its reply is over 10 MB."]
    project.answers = Recorder(Recordings({}), Masks({}), Upstream([]))
    assert project.ask("/a").status == 400
    assert "certificate is not trusted" in str(project.answers.failures)


def test_recording_goes_through_the_users_own_proxy(tmp_path, monkeypatch):
    with Proxy(["127.0.0.2"], lambda _: Response(200, [], b"proxied"), print) as theirs:
        (tmp_path / "theirs.pem").write_text(theirs.certificate)
        monkeypatch.setattr("assay.measure.backend.upstream.is_loopback", lambda _: False)
        for name, value in [("HTTPS_PROXY", f"http://127.0.0.1:{theirs.port}"), ("NO_PROXY", "")]:
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.lower(), value)
        upstream = Upstream([str(tmp_path / "theirs.pem")])
        assert upstream.send(Request("GET", "https://127.0.0.2", "/")).body == b"proxied"


def test_replay_gives_a_dummy_for_each_secret_and_keeps_what_is_none(monkeypatch):
    given = {"SET": TOKEN, "ADDRESS": "https://api.localhost/v1", "PUBLIC": "acme-industries-1"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    env = {name: f"${{{name}}}" for name in [*given, "UNSET", "SHAPED"]}
    server = Server(command="x", env=env, not_secret=["PUBLIC"])
    backend = Backend(hosts=["HTTPS://API.localhost/"], dummies={"SHAPED": "xoxb-0"})
    with Credentials([server], backend).as_dummies():
        seen = {name: os.environ[name] for name in env}
    assert seen.pop("SET")[:5] == seen.pop("UNSET")[:5] == "dummy"
    assert seen == {"ADDRESS": given["ADDRESS"], "PUBLIC": given["PUBLIC"], "SHAPED": "xoxb-0"}
    assert (os.environ["SET"], os.getenv("UNSET")) == (TOKEN, None)
