"""Fiddler archives: the oracle, the server's tool and the study."""

import json
import zipfile
from contextlib import suppress
from copy import deepcopy
from hashlib import sha256

import h11
import pytest
from helpers import Workspace, bundled, invoke, regrade
from hypothesis import given, settings
from hypothesis import strategies as st
from zips import END, END64, RECORD, SIZE, forge, pack

from assay.base.errors import AssayError
from assay.prepare import oracles
from assay.replies.reply import Reply
from assay_server.errors import ToolError
from assay_server.evidence import Store
from assay_server.families.saz import TOOLS
from assay_server.families.saz_redaction import redact_url

GET, OK = b"GET / HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\n\r\n"
ONE = {"raw/1_c.txt": GET, "raw/1_s.txt": OK}


def oracle(path, ordinals):
    return json.loads(invoke("oracle", "saz", path, f"ordinals={ordinals}").stdout)["facts"]


def inspect(path, **arguments):
    return TOOLS[0].call({"path": str(path), **arguments}, Store())


def served(path, ordinals):
    """The server's sessions, without what the oracle does not give."""
    sessions = inspect(path, ordinals=ordinals)["result"]["sessions"]
    return [
        {key: session[key] for key in session if not key.endswith("_headers")}
        for session in sessions
    ]


def content(body, content_type=()):
    digest = sha256(body).hexdigest()
    return {"content_type": list(content_type), "body_bytes": len(body), "body_sha256": digest}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("saz") / "capture.saz"


def test_the_scrubbed_capture(artifact):
    capture = artifact("saz-clear_nomp-scrubbed")
    facts = oracle(capture, [12, 0, 6])
    post = {
        "method": "POST",
        "url": "https://userpresence.xboxlive.com/users/xuid(0000000000000000)"
        "/devices/current/titles/current",
        "version": "HTTP/1.1",
        "content_type": [["Content-Type", "application/json; charset=utf-8"]],
    }
    connect = {"method": "CONNECT", "url": "userpresence.xboxlive.com:443", "version": "HTTP/1.0"}
    requests = [
        (post, 110, "123df4d82797956ae9ceb9b345067a913bc98cb5937d89f160e155001fcb835c"),
        (connect, 1851, "3fbfa25d6f82ce5e0d2c75c40708168cc62aaf44ab3b5b3e42fce043e6de9462"),
        (post, 107, "9713e5303df4de3e938f322d82a3f19bdcf2e6f6a82dd3da1da426f67338765a"),
    ]
    empty = {"status": 200, "version": "HTTP/1.1"} | content(b"")
    tunnel = empty | {
        "version": "HTTP/1.0",
        "body_bytes": 764,
        "body_sha256": "3455dede654f37bc781cbcad8828c524a237408fe1d4edcc9a3499e807d8075b",
    }
    assert (facts["session_count"], facts["member_count"]) == (13, 42)
    assert [session["session_id"] for session in facts["selected"]] == ["13", "01", "07"]
    assert [session["request"] for session in facts["selected"]] == [
        {"content_type": [], **start, "body_bytes": size, "body_sha256": digest}
        for start, size, digest in requests
    ]
    assert [session["response"] for session in facts["selected"]] == [empty, tunnel, empty]
    assert served(capture, [12, 0, 6]) == facts["selected"]


def test_the_synthetic_capture_against_h11(artifact):
    capture = artifact("saz-synthetic")
    facts = oracle(capture, "1310,0,655,51")
    last, tunnel, call, websocket = facts["selected"]
    assert (facts["session_count"], facts["member_count"]) == (1311, 3939)
    assert [session["session_id"] for session in facts["selected"]] == [
        "1305",
        "0001",
        "0653",
        "0358",
    ]
    assert last["response"] is None
    assert tunnel["request"]["method"] == "CONNECT"
    assert websocket["members"][-1] == {
        "name": "raw/0358_w.txt",
        "directory_index": 157,
        "bytes": 64,
    }

    client = h11.Connection(h11.CLIENT)
    with zipfile.ZipFile(capture) as archive:
        client.receive_data(archive.read("raw/0653_s.txt"))
    head = client.next_event()
    pairs = [[part.decode("latin-1") for part in pair] for pair in head.headers.raw_items()]
    assert call["response"] == {"status": head.status_code, "version": "HTTP/1.1"} | content(
        client.trailing_data[0], pairs[:2]
    )


def test_an_empty_response_stops_the_server_and_not_the_oracle(artifact):
    capture = artifact("saz-synthetic-empty-response")
    facts = oracle(capture, [6, 4])
    assert facts["empty_responses"] == ["5"]
    assert [
        session["response"] and session["response"]["status"] for session in facts["selected"]
    ] == [200, None]
    with pytest.raises(ToolError, match=r"raw/5_s\.txt is empty"):
        inspect(capture, ordinals=[6])


# 0x85 and 0xA0 are white space to Python, and not to HTTP.
WORDS = st.text("ab;:/é\x85\xa0", min_size=1, max_size=6)
NAMES = st.sampled_from(["Content-Type", "content-TYPE", "X-Content-Type", "Content-Type-X"])


@st.composite
def messages(draw, start):
    """A stored message, and the facts of its headers and body."""
    newline = draw(st.sampled_from(["\r\n", "\n"]))
    fold = newline + draw(st.sampled_from([" ", "\t", " \t "]))
    headers = draw(st.lists(st.tuples(NAMES, st.lists(WORDS, max_size=3)), max_size=4))
    body = b"".join(draw(st.lists(st.binary() | st.sampled_from([b"\r\n\r\n", OK]), max_size=3)))
    lines = [start, *(f"{name}: {fold.join(words)} " for name, words in headers), "", ""]
    pairs = [[name, " ".join(words)] for name, words in headers if name.lower() == "content-type"]
    return newline.join(lines).encode("latin-1") + body, content(body, pairs)


@st.composite
def captures(draw):
    """Members in any order, and the sessions that they hold."""
    members, sessions = {"_index.htm": b""}, {}
    for number in draw(st.sets(st.integers(1, 999), min_size=1, max_size=4)):
        name, method = f"{number:03d}", draw(st.sampled_from(["GET", "CONNECT"]))
        url, status = " ".join(draw(st.lists(WORDS, min_size=1, max_size=2))), number
        members[f"raw/{name}_c.txt"], request = draw(messages(f"{method} {url} HTTP/1.1"))
        request |= {"method": method, "url": url, "version": "HTTP/1.1"}
        response = None
        if draw(st.booleans()):
            reason = draw(st.sampled_from(["", " ", " Non trouvé"]))
            members[f"raw/{name}_s.txt"], response = draw(messages(f"HTTP/2 {status}{reason}"))
            response |= {"status": status, "version": "HTTP/2"}
        for suffix in draw(st.sets(st.sampled_from(["m.xml", "w.txt"]))):
            members[f"raw/{name}_{suffix}"] = draw(st.binary())
        sessions[name] = {"session_id": name, "request": request, "response": response}
    members = dict(draw(st.permutations(sorted(members.items()))))
    for index, (name, data) in enumerate(members.items()):
        member = {"name": name, "directory_index": index, "bytes": len(data)}
        sessions.get(name[4:7], {}).setdefault("members", []).append(member)
    return members, [sessions[name[4:7]] for name in members if name.endswith("_c.txt")]


@settings(max_examples=60)
@given(captures(), st.sampled_from([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]), st.data())
def test_random_captures_read_back(path, capture, method, data):
    members, sessions = capture
    path.write_bytes(pack(members, method, zip64=data.draw(st.booleans())))
    ordinals = data.draw(st.lists(st.sampled_from(range(len(sessions))), min_size=1))
    expected = [{"ordinal": ordinal} | sessions[ordinal] for ordinal in ordinals]
    assert oracles.read("saz", path, {"ordinals": ordinals})["selected"] == expected
    assert served(path, ordinals) == expected


def test_a_long_body_and_windows_names(path):
    body = bytes(range(256)) * 10_000
    path.write_bytes(pack({"raw\\1_c.txt": GET + body}))
    selected = oracles.read("saz", path, {})["selected"]
    assert selected[0]["request"].items() >= content(body).items()
    assert served(path, None) == selected


BAD = {
    "cut": (pack(ONE)[:-30], "not a whole ZIP"),
    "another ZIP": (pack({"a.txt": b""}), "not a Fiddler archive"),
    "forged count": (forge(pack(ONE), END, 10, "H", 1), "does not hold"),
    "forged ZIP64 count": (forge(pack(ONE, zip64=True), END64, 32, "Q", 2**60), "limit"),
    "forged size": (forge(pack(ONE), RECORD, SIZE, "I", len(OK) + 1), "raw/1_s.txt does not"),
    "bomb": (forge(pack(ONE | {"raw/1_s.txt": OK * 10**6}), RECORD, SIZE, "I", 19), "raw/1_s.txt"),
    "wrong bytes": (pack(ONE, zipfile.ZIP_STORED).replace(b"200 OK", b"201 OK"), "CRC"),
    "twice": (pack(ONE | {"raw/1_S.txt": OK}), "occurs twice"),
    "no blank line": (pack({"raw/1_c.txt": GET[:-2]}), "raw/1_c.txt has no blank line"),
    "endless headers": (pack({"raw/1_c.txt": b"a" * 2**20 + GET}), "no blank line"),
    "no request line": (pack({"raw/1_c.txt": b"GET\r\n\r\n"}), "raw/1_c.txt does not start"),
    "no status": (pack(ONE | {"raw/1_s.txt": GET}), "raw/1_s.txt does not start"),
    "no such ordinal": (pack({"raw/": b""}), "ordinal"),
}


@pytest.mark.parametrize("name", BAD)
def test_both_readers_refuse(path, name):
    data, cause = BAD[name]
    path.write_bytes(data)
    with pytest.raises(AssayError, match=f"^capture.saz: .*{cause}"):
        oracles.read("saz", path, {"ordinals": [0]})
    with pytest.raises(ToolError, match=cause):
        inspect(path, ordinals=[0])


@pytest.mark.parametrize("zip64", [False, True])
def test_no_damaged_byte_breaks_the_server(path, zip64):
    whole = pack(ONE, zip64=zip64)
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        with suppress(ToolError):
            inspect(path)


def test_credentials_are_redacted(path):
    request = (
        b"GET https://me:hidden@a.test/?author=kept&access_token=hidden&sig=hidden HTTP/1.1\r\n"
        b"authorization: Basic\r\n hidden\r\nProxy-Authorization: hidden\r\nCookie: a=hidden\r\n"
        b"X-Api-Key: hidden\r\nReferer: /?pass%77ord=hidden\r\nAccept: kept\r\n\r\npassword=hidden"
    )
    response = b"HTTP/1.1 302\r\nSet-Cookie: a=hidden\r\nLocation: /#id_token=hidden\r\n\r\nhidden"
    path.write_bytes(pack({"raw/1_c.txt": request, "raw/1_s.txt": response}))
    reply = json.dumps(inspect(path))
    assert "hidden" not in reply
    assert reply.count("kept") == 2
    assert redact_url("/?next=/a?token=b;key=c&d=e") == "/?next=/a?token=[REDACTED]&d=e"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("study") / "w")
    return bundled(workspace, "studies/saz.yaml", case="synthetic")


@pytest.mark.slow
def test_every_arm_is_correct_and_complete_recovers_through_pages(study):
    found = {
        trial.arm: (trial.correct, trial.metrics["calls"], trial.metrics["errors"])
        for _, _, grades in study.values()
        for trial in grades.trials
    }
    assert found == {"complete": (True, 5, 1), "focused": (True, 1, 0), "retained": (True, 4, 0)}


def wrong_digest(answer, replies):
    answer["selected"][2]["response"]["body_sha256"] = "0" * 64


def wrong_order(answer, replies):
    answer["selected"].reverse()


def unknown_citation(answer, replies):
    answer["citations"] = [f"ev_{'0' * 64}"]


def missing_limitation(answer, replies):
    del answer["limitations"][1]


def forged_evidence(answer, replies):
    replies[0].data["result"]["expanded_bytes"] += 1


def forged_duplicate(answer, replies):
    replies.append(deepcopy(replies[0]))
    replies[1].data["result"]["sessions"][1]["response"]["status"] = 500


def failed_calls(answer, replies):
    failed = Reply({"result": {"isError": True}})
    replies[:] = [failed, *replies, failed]


def unread_page(answer, replies):
    del replies[2]


def conflicting_page(answer, replies):
    replies[-1].data["items"][1]["response"]["status"] = 500


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arm", "change", "failed"),
    [
        ("retained", wrong_digest, {"facts", "citations"}),
        ("retained", wrong_order, {"facts", "citations"}),
        ("retained", unknown_citation, {"citations"}),
        ("retained", missing_limitation, {"limitations"}),
        ("retained", failed_calls, set()),
        ("retained", unread_page, {"citations"}),
        ("retained", conflicting_page, {"citations"}),
        ("focused", forged_evidence, {"citations"}),
        ("focused", forged_duplicate, set()),
    ],
)
def test_injected_answers(study, arm, change, failed):
    cohort, facts, grades = study[arm]
    (trial,) = (each for each in grades.trials if each.arm == arm)
    results = regrade(cohort, facts, trial, change)
    assert results == dict.fromkeys(results, "passed") | dict.fromkeys(failed, "failed")
