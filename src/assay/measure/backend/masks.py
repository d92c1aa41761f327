"""Puts a stand-in in place of each credential, so that a recording holds none and still matches.

A server is only ever given stand-ins. One that it sends back is made real on its way out.
"""

import json
import re
from base64 import b64decode
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from assay.base.files import digest
from assay.base.secrets import Secrets, is_credential
from assay.base.secrets.looks import LONG, credentials_in, kind_of_name, replaced
from assay.measure.backend.messages import Request, Response, header

PREFIX = "masked-"
STAND_IN = re.compile(rf"{PREFIX}\w+")
NUMBERED = re.compile(rf"{PREFIX}t(\d{{4,}})\b")
UNGUESSABLE = 20  # characters. The digest of a shorter value could give it away
# These change with each reply, or speak to a browser or a cache.
UNKEPT = re.compile(
    r"date|age|expires|via|vary|server(-timing)?|alt-svc|nel|report-to|pragma|cache-control"
    r"|set-cookie2?|strict-transport-security|(cf|x-cache|x-envoy|access-control|cross-origin).*"
    r"|.*(-policy|-options|xss-protection|rate-?limit.*|trace.*|(request|correlation)-?id)"
    r"|x-(runtime|timer|served-by|response-time|amz-cf-.*|amz-id-2)"
)


class Masks:
    def __init__(self, declared: Mapping[str, Iterable[str]], recorded: Iterable[str] = ()) -> None:
        """`declared` has each secret's values, the whole first. `recorded` are earlier replies."""
        self._known: list[tuple[int, Secrets, str]] = []  # the longest first
        self._real: dict[str, str] = {}  # by stand-in
        self._declared: dict[str, str] = {}  # names, by stand-in
        self._last = max((int(n) for text in recorded for n in NUMBERED.findall(text)), default=0)
        for name, values in declared.items():
            stand_in = PREFIX + re.sub(r"\W", "_", name)
            self._declared[stand_in] = name
            for value in values:
                self._learn(value, stand_in)

    def request(self, request: Request) -> tuple[Request, list[str]]:
        """Returns it masked, and how it signs in, which its headers then no longer say."""
        headers, logins = [], []
        for name, value in request.headers:
            if _signs_in(name, value):
                logins += self._login(name, value)
            else:
                headers.append((name, self._mask(value, _by_digest)))
        target = self._mask(request.target, _by_digest)
        body = self._mask_body(request.body, _by_digest)
        return replace(request, target=target, headers=headers, body=body), sorted(logins)

    def response(self, request: Request, response: Response) -> Response:
        def stand_in(value: str) -> str:
            for known, real in self._real.items():
                if real == value:
                    return known
            # What a GET gives is data, which a later recording must mask alike.
            if request.method == "GET" and len(value) >= UNGUESSABLE:
                return self._learn(value, _by_digest(value))
            self._last += 1
            return self._learn(value, f"{PREFIX}t{self._last:04}")

        # The second pass finds a token where the reply repeats it under no name.
        body = self._mask_body(self._mask_body(response.body, stand_in), stand_in)
        headers = [
            (name, stand_in(value) if is_credential(name, value) else self._mask(value, stand_in))
            for name, value in sorted(response.headers, key=lambda each: each[0])
            if not UNKEPT.fullmatch(name)
        ]
        return Response(response.status, headers, body)

    def unknown_in(self, request: Request) -> set[str]:
        """Returns the stand-ins that an earlier run made, whose values this one has not seen."""
        text = f"{request.target} {request.headers} {request.body.decode('latin-1')}"
        return set(STAND_IN.findall(text)) - self._real.keys()

    def renew(self, recorded: Response, live: Response) -> None:
        """Takes the values of a recorded reply's stand-ins from a live one, already masked."""
        for old, new in zip(stand_ins(recorded), stand_ins(live), strict=False):
            if new in self._real:
                self._real.setdefault(old, self._real[new])

    def unmasked(self, request: Request) -> Request:
        def real(text: str, spell: Callable[[str], str]) -> str:
            return STAND_IN.sub(lambda found: spell(self._real.get(found[0], found[0])), text)

        def in_url(value: str) -> str:
            return quote(value, safe="%")

        kind = header(request.headers, "content-type")
        spell = _in_json if "json" in kind else in_url if "urlencoded" in kind else str
        body = real(request.body.decode(errors="surrogateescape"), spell)
        return replace(
            request,
            target=real(request.target, in_url),
            headers=[(name, real(value, str)) for name, value in request.headers],
            body=body.encode(errors="surrogateescape"),
        )

    def _learn(self, value: str, stand_in: str) -> str:
        with suppress(ValueError):  # one that was found in JSON may be escaped
            value = value if stand_in in self._declared else json.loads(f'"{value}"')
        self._real.setdefault(stand_in, value)
        if stand_in in self._declared or len(value) >= LONG:
            secrets = Secrets()
            secrets.add(stand_in, value)
            self._known.append((len(value), secrets, stand_in))
            self._known.sort(key=lambda each: -each[0])
        return stand_in

    def _hide(self, text: str) -> str:
        for _, secrets, stand_in in self._known:
            text = secrets.hide(text, stand_in)
        return text

    def _mask(self, text: str, stand_in: Callable[[str], str]) -> str:
        def instead(value: str) -> str:
            if PREFIX in value:
                return value
            return "1" * len(value) if value.isdigit() else stand_in(value)  # a number stays one

        text = self._hide(text)
        return replaced(text, credentials_in(text), instead)

    def _mask_body(self, body: bytes, stand_in: Callable[[str], str]) -> bytes:
        try:
            return self._mask(body.decode(), stand_in).encode()
        except UnicodeError:
            return self._hide(body.decode(errors="surrogateescape")).encode(
                errors="surrogateescape"
            )

    def _login(self, name: str, value: str) -> list[str]:
        """Says which header carried which of the declared secrets, and nothing else of it."""
        scheme = re.match(r"(?i)(bearer|basic|token) ", self._hide(value))
        if scheme and scheme[1].lower() == "basic":
            with suppress(ValueError):
                value = b64decode(value[scheme.end() :]).decode()
        hidden = self._hide(value)
        names = sorted(f"${{{each}}}" for it, each in self._declared.items() if it in hidden)
        if name == "cookie" and not names:
            return []
        label = scheme[1].title() if scheme and name == "authorization" else name
        return [" ".join([label, *names])]


def stand_ins(response: Response) -> list[str]:
    return STAND_IN.findall(f"{response.headers} {response.body.decode('latin-1')}")


def _signs_in(name: str, value: str) -> bool:
    kind = kind_of_name(name)
    return kind in ("password", "token", "login") or (
        is_credential(name, value) and name != "idempotency-key"
    )


def _by_digest(value: str) -> str:
    return f"{PREFIX}d{digest(value.encode())[:12]}"


def _in_json(value: str) -> str:
    return json.dumps(value)[1:-1]
