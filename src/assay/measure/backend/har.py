"""Reads and writes recordings as HAR 1.2. Keys that start with `_` are Assay's own."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from http.client import responses
from urllib.parse import quote, urlencode, urlsplit

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.measure.backend.key import Key, key_of
from assay.measure.backend.messages import (
    OF_THE_WIRE,
    Headers,
    Request,
    Response,
    header,
    origin_of,
)

FORM = "application/x-www-form-urlencoded"


@dataclass(eq=False)
class Exchange:
    key: Key
    replies: list[Response]
    """In the order in which one case got them. The last one stays."""
    day: str
    after: tuple[str, ...] = ()
    """The writes that its case had made before it."""
    file: str | None = None
    """None while only drafting has asked for it."""

    def reply(self, turn: int) -> Response:
        return self.replies[min(turn, len(self.replies) - 1)]


def dumps(exchanges: Iterable[Exchange]) -> str:
    """Nothing in the text depends on timing, so the same answers give the same file."""
    ordered = sorted(exchanges, key=lambda each: (len(each.after), each.key.url, each.key.id))
    entries = [_entry(each, reply) for each in ordered for reply in _settled(each.replies)]
    log = {"version": "1.2", "creator": {"name": "assay", "version": "1"}, "entries": entries}
    return json.dumps({"log": log}, indent=2, ensure_ascii=False) + "\n"


def loads(text: str, file: str, shown: str) -> list[Exchange]:
    """`shown` names the file in a message."""
    found: dict[object, Exchange] = {}
    place = "the file"
    try:
        for number, entry in enumerate(json.loads(text.removeprefix("\ufeff"))["log"]["entries"]):
            place = f"entry {number + 1}"
            key, after = _key(entry["request"]), tuple(map(str, entry.get("_after", ())))
            new = Exchange(key, [], str(entry.get("startedDateTime", ""))[:10], after, file)
            found.setdefault((key.id, after), new).replies.append(_response(entry["response"]))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise AssayError(
            f"{shown}: {place} is not HAR ({why}). Restore the file, or delete it and run "
            "`assay diff --record`."
        ) from None
    return list(found.values())


def _settled(replies: list[Response]) -> Iterator[Response]:
    end = len(replies)
    while end > 1 and replies[end - 1] == replies[end - 2]:
        end -= 1
    return iter(replies[:end])


def _entry(exchange: Exchange, reply: Response) -> Json:
    key, unknown = exchange.key, {"headersSize": -1, "bodySize": -1}
    request: Json = {
        "method": key.method,
        "url": key.url,
        "httpVersion": "HTTP/1.1",
        "headers": _listed(key.pairs("header")),
        "queryString": _listed(key.pairs("query")),
        "cookies": [],
        **unknown,
    }
    if form := key.pairs("form"):
        request["postData"] = {"mimeType": FORM, "text": urlencode(form, quote_via=quote)}
    elif "body" in key.fields:
        request["postData"] = {"mimeType": "", "text": key.fields["body"]}
    if "credentials" in key.fields:
        request["_credentials"] = key.fields["credentials"]
    if key.varies:
        request["_varies"] = list(key.varies)
    content: Json = {"size": len(reply.body), "mimeType": header(reply.headers, "content-type")}
    try:
        content["text"] = reply.body.decode()
    except UnicodeError:
        content |= {"text": b64encode(reply.body).decode(), "encoding": "base64"}
    return {
        "startedDateTime": f"{exchange.day}T00:00:00Z",
        **({"_after": list(exchange.after)} if exchange.after else {}),
        "request": request,
        "response": {
            "status": reply.status,
            "statusText": responses.get(reply.status, ""),
            "httpVersion": "HTTP/1.1",
            "headers": _listed(reply.headers),
            "cookies": [],
            "content": content,
            "redirectURL": header(reply.headers, "location"),
            **unknown,
        },
        "cache": {},
        "time": 0,
        "timings": {"send": 0, "wait": 0, "receive": 0},
    }


def _key(request: Json) -> Key:
    url, posted = urlsplit(request["url"]), request.get("postData", {})
    headers = [each for each in _pairs(request) if each[0] not in OF_THE_WIRE]
    headers.append(("content-type", posted.get("mimeType", "")))
    target = f"{url.path or '/'}?{url.query}"
    body = posted.get("text", "").encode()
    asked = Request(
        str(request["method"]), origin_of(url.scheme, url.netloc), target, headers, body
    )
    key = key_of(asked, [str(request["_credentials"])] if "_credentials" in request else [])
    return replace(key, varies=tuple(map(str, request.get("_varies", ()))))


def _response(response: Json) -> Response:
    content, status = response["content"], int(response["status"])
    text = content.get("text", "")
    body = b64decode(text) if content.get("encoding") == "base64" else text.encode()
    if not 200 <= status <= 999:
        raise ValueError(f"its status is {status}")
    framing = OF_THE_WIRE - {"content-length"} | {"content-encoding"}
    return Response(status, [each for each in _pairs(response) if each[0] not in framing], body)


def _listed(pairs: Headers) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]


def _pairs(message: Json) -> Headers:
    pairs = [(each["name"].lower(), each["value"].strip()) for each in message.get("headers", [])]
    for name, value in pairs:
        if not re.fullmatch(r"[!-9;-~]+", name) or re.search(r"[\0\r\n]", value):
            raise ValueError(f"{name!r} is no header")
    return pairs
