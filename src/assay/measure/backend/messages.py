"""Whole HTTP messages, with no framing."""

import json
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from assay.spec.backend import WEB_PORTS

Headers = list[tuple[str, str]]  # with names in lower case
MAX_BODY_BYTES = 10 * 2**20
# These describe one connection, or one encoding of the body.
OF_THE_WIRE = {
    *("connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "trailer"),
    *("transfer-encoding", "content-length", "upgrade", "expect", "host", "accept-encoding"),
}


@dataclass(frozen=True)
class Request:
    method: str
    origin: str
    """The scheme and the host, with no default port."""
    target: str
    """The path and the query."""
    headers: Headers = field(default_factory=list)
    body: bytes = b""

    @property
    def address(self) -> tuple[str, int]:
        url = urlsplit(self.origin)
        return url.hostname or "", url.port or WEB_PORTS[url.scheme]

    @property
    def host(self) -> str:
        return self.origin.partition("://")[2]


@dataclass(frozen=True)
class Response:
    status: int
    headers: Headers = field(default_factory=list)
    body: bytes = b""


def origin_of(scheme: str, host: str) -> str:
    return f"{scheme}://{host.lower().removesuffix(f':{WEB_PORTS[scheme]}')}"


def header(headers: Headers, name: str) -> str:
    return ", ".join(value for each, value in headers if each == name)


def refusal(reason: str) -> Response:
    """Clients neither retry a 400, nor take it for an expired login or an empty result."""
    body = json.dumps({"error": reason, "message": reason}).encode()
    return Response(400, [("content-type", "application/json")], body)
