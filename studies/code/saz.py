"""Synthetic Fiddler archives. No traffic was captured: every host, token and body is made up."""

from collections.abc import Iterable
from hashlib import shake_128
from pathlib import Path
from zipfile import ZipFile, ZipInfo

SESSIONS = 1311
WEBSOCKETS = (51, 72, 87, 900)
Session = dict[str, bytes]  # Its members, by suffix.


def write_large(path: Path) -> None:
    """As many sessions and members as the report's larger capture. The last has no response."""
    sessions = [_session(ordinal) for ordinal in range(SESSIONS)]
    del sessions[-1]["s.txt"]
    # Ids are out of order, so that only the directory gives the right ordinals.
    _write(path, ((f"{n * 7 % SESSIONS + 1:04d}", it) for n, it in enumerate(sessions)))


def write_empty_response(path: Path) -> None:
    sessions = [_session(ordinal) for ordinal in range(7)]
    sessions[4]["s.txt"] = b""
    _write(path, ((str(n + 1), it) for n, it in enumerate(sessions)))


def _write(path: Path, sessions: Iterable[tuple[str, Session]]) -> None:
    members = {
        "raw/": b"",
        **{f"raw/{name}_{suffix}": data for name, it in sessions for suffix, data in it.items()},
        "[Content_Types].xml": b"<Types />",
        "_index.htm": b"<html><body>Synthetic</body></html>",
    }
    with ZipFile(path, "w") as archive:
        archive.comment = b"Synthetic session archive. Not written by Fiddler."
        for name, data in members.items():
            # Stored, and with nothing from this host: the bytes are the same everywhere.
            member = ZipInfo(name, date_time=(2020, 1, 1, 0, 0, 0))
            member.create_system, member.external_attr = 0, 0x10 if name == "raw/" else 0x20
            archive.writestr(member, data)


def _session(n: int) -> Session:
    exchange = _websocket if n in WEBSOCKETS else _tunnel if n % 50 == 0 else _call
    request, response = exchange(n)
    session = {"c.txt": request, "m.xml": b'<Session SID="%d" />' % n, "s.txt": response}
    return session | ({"w.txt": _noise(n, "frames", 64)} if n in WEBSOCKETS else {})


def _tunnel(n: int) -> tuple[bytes, bytes]:
    return (
        _message(["CONNECT api.example.test:443 HTTP/1.0"], _noise(n, "client hello", 300)),
        _message(["HTTP/1.0 200 Connection Established"], b"A tunnel.\r\n\r\nIts certificate.\r\n"),
    )


def _websocket(n: int) -> tuple[bytes, bytes]:
    return (
        _message([f"GET https://api.example.test/events/{n} HTTP/1.1", "Upgrade: websocket"]),
        _message(["HTTP/1.1 101 Switching Protocols", "Upgrade: websocket"]),
    )


def _call(n: int) -> tuple[bytes, bytes]:
    request = [
        f"POST https://api.example.test/players/{n}/presence?level=all HTTP/1.1",
        f"Authorization: Bearer synthetic-secret-{_noise(n, 'token', 200).hex()}",
        f"Cookie: id=synthetic-secret-{n}",
        "Content-Type: application/json; charset=utf-8",
    ]
    response = [
        "HTTP/1.1 200 OK",
        "Content-Type: application/octet-stream",
        'content-TYPE: text/plain;\r\n\tname="café.txt"',
        "Transfer-Encoding: chunked",
        # These take the complete reply past 10 MiB.
        *(
            f"Link: <https://cdn.example.test/{_noise(n, f'asset {it}', 32).hex()}>; rel=preload"
            for it in range(40)
        ),
    ]
    chunk = _noise(n, "body", 500 + n)
    return (
        _message(request, b'{"player": %d, "state": "active"}' % n),
        _message(response, b"%x\r\n%b\r\n0\r\n\r\n" % (len(chunk), chunk)),
    )


def _message(lines: list[str], body: bytes = b"") -> bytes:
    return "\r\n".join([*lines, "", ""]).encode("latin-1") + body


def _noise(n: int, purpose: str, size: int) -> bytes:
    return shake_128(f"{n} {purpose}".encode()).digest(size)
