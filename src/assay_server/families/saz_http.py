"""Stored HTTP messages. Headers are Latin-1, and a body is whatever follows the blank line."""

import re
from hashlib import sha256

from typing_extensions import TypedDict

from assay_server.families.saz_redaction import redact_header, redact_url
from assay_server.families.saz_zip import Entry, invalid

MAX_HEAD_BYTES = 2**20

BLANK_LINE = re.compile(rb"\r?\n\r?\n")
HEADER_BREAK = re.compile(r"\n(?![ \t])")
REQUEST_LINE = re.compile(r"([^ ]+) (.+) ([^ ]+)")
STATUS_LINE = re.compile(r"([^ ]+) +([0-9]{1,3})(?: .*)?")

Headers = list[list[str]]  # Pairs of name and value.


class Content(TypedDict):
    content_type: Headers
    body_bytes: int
    body_sha256: str


class Request(Content):
    method: str
    url: str
    version: str


class Response(Content):
    status: int
    version: str


def request(entry: Entry) -> tuple[Request, Headers]:
    (method, url, version), headers, content = _message(entry, REQUEST_LINE)
    url = redact_url(url.strip(" \t"))
    return Request(method=method, url=url, version=version, **content), headers


def response(entry: Entry) -> tuple[Response, Headers]:
    (version, status), headers, content = _message(entry, STATUS_LINE)
    return Response(status=int(status), version=version, **content), headers


def _message(entry: Entry, start_line: re.Pattern[str]) -> tuple[tuple[str, ...], Headers, Content]:
    message = entry.content()
    if not message:
        raise invalid(f"{entry.name} is empty")
    blank = BLANK_LINE.search(message, 0, MAX_HEAD_BYTES)
    if not blank:
        raise invalid(f"{entry.name} has no blank line to end its headers")
    head = message[: blank.start()].decode("latin-1").replace("\r\n", "\n")
    first, *fields = HEADER_BREAK.split(head)
    start = start_line.fullmatch(first.strip(" \t"))
    if not start:
        raise invalid(f"{entry.name} does not start as an HTTP message")
    headers = [_header(field) for field in fields]
    body = memoryview(message)[blank.end() :]
    content = Content(
        content_type=[pair for pair in headers if pair[0].strip(" \t").lower() == "content-type"],
        body_bytes=len(body),
        body_sha256=sha256(body).hexdigest(),
    )
    return start.groups(), headers, content


def _header(field: str) -> list[str]:
    name, _, folded = field.partition(":")
    value = " ".join(part for line in folded.split("\n") if (part := line.strip(" \t")))
    return [name, redact_header(name, value)]
