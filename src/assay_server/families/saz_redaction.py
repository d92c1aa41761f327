"""Takes credentials out of URLs and headers, knowing them by their names."""

import re
from urllib.parse import unquote

REDACTED = "[REDACTED]"
SECRET_NAME = re.compile(
    r"auth(?!or(?!i[sz]))|cookie|token|secret|passw|pwd|credential|signature|assertion|ticket|jwt"
    r"|[cx]srf|(api|access|private)[-_]?key|sess(ion)?[-_]?id|(^|[-_])(key|sig|sid|session)$|^code$",
    re.IGNORECASE,
)
USER_INFO = re.compile(r"(?<=://)[^/?#\s]*(?=@)")
PARAMETER_NAME = re.compile(r"(?<=[?&#;])([^?&#;=]+)=")
PARAMETER_VALUE = re.compile(r"[^&#]*")


def redact_url(text: str) -> str:
    text = USER_INFO.sub(REDACTED, text)
    kept, at = [], 0
    # Names are sought inside other values too, where a nested URL may carry a token.
    for name in PARAMETER_NAME.finditer(text):
        secret = name.start() >= at and SECRET_NAME.search(unquote(name[1]))
        if secret and (value := PARAMETER_VALUE.match(text, name.end())):
            kept += [text[at : name.end()], REDACTED]
            at = value.end()
    return "".join([*kept, text[at:]])


def redact_header(name: str, value: str) -> str:
    # Referer, Location and others hold URLs.
    return REDACTED if SECRET_NAME.search(name) else redact_url(value)
