"""`backend` in `.assay/config.yaml`: the HTTP services that a server wraps."""

import re
from collections.abc import Iterable
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from assay.base.schema import Schema

WEB_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"([a-z\d_-]+(\.[a-z\d_-]+)*|\[[a-f\d:]+\])(:\d{1,5})?")


def _host(text: str) -> str:
    host = re.sub(r"^https?://|/$", "", text.strip().lower())
    if not _HOST.fullmatch(host) or int(_HOST.sub(r"\3", host)[1:] or 0) >= 2**16:
        raise ValueError("give a host, such as api.example.org or 127.0.0.1:8099, with no path.")
    return host


Host = Annotated[str, AfterValidator(_host)]


class Backend(Schema):
    """Services that `assay diff --record` records once, and that are replayed from then on."""

    hosts: Annotated[list[Host], Field(min_length=1)]
    """Each is a name or an address, with its port unless that is 80 or 443."""
    direct: list[Host] = []
    """Hosts that the server reaches live, such as a local cache. With no port, any port."""
    dummies: dict[str, str] = {}
    """What a `${NAME}` holds in replay, where the server checks the form of a credential."""


def addresses(hosts: Iterable[str]) -> list[tuple[str, int]]:
    """Returns each name and port that the listed hosts stand for."""
    return [
        (url.hostname or "", port)
        for url in (urlsplit(f"//{host}") for host in hosts)
        for port in ([url.port] if url.port else WEB_PORTS.values())
    ]
