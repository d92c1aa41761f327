"""What a fingerprint may hold of the variables that a server reads. A digest can be guessed.

These patterns are part of the stored format, and mask nothing. A change to one would rename
cohorts and repeat their trials, so they do not follow `assay.base.secrets` as that learns more.
"""

import os
import re

from assay.base.secrets import REFERENCE, argument_settings
from assay.spec.config import Server

MIN_LENGTH = 8
KEY_NAME = re.compile(r"token|secret|passw|credential|authorization|(?<![a-z])(api)?key", re.I)
# Even a short value is a key under such a name, or in a URL's login.
PASSWORD_NAME = re.compile(r"passw|secret|credential|authorization|api[_-]?key|^://", re.I)
_SURE_WORD = r"token|secret|passw(?:or)?d|authorization"
_LAST_WORD = rf"(?:{_SURE_WORD}|(?<![a-z])(?:api)?key)"
_SCHEME = r"(?:bearer |basic |token )?"
KEY_FLAG = re.compile(rf"[\w-]*{_LAST_WORD}", re.I)
PASSWORDS = (
    re.compile(r"://[^\s:/@]*:(?P<password>[^\s/]+)@"),
    re.compile(r"://(?P<password>[\w.~%-]{20,})(?::|:x-oauth-basic)?@"),
    re.compile(rf"{_LAST_WORD}(?:=|: ?){_SCHEME}(?P<password>[^\s&;,\"']+)", re.I),
    re.compile(
        rf"(?:{_SURE_WORD}|api[_-]?key)[\"']?\s*[=:]\s*[\"']{_SCHEME}(?P<password>[^\"']+)", re.I
    ),
)


def measured_variables(server: Server) -> dict[str, str | None]:
    """Returns the values whose change starts a new cohort. Keys are left out: they get rotated."""
    measured = {name: os.environ.get(name) for name in REFERENCE.findall(server.version or "")}
    keys = set()
    args = argument_settings(server.args, KEY_FLAG.fullmatch)
    url = ("url", server.url or "")
    for name, written in (*server.env.items(), *server.headers.items(), *args, url):
        text = REFERENCE.sub(r"${\1}", written)  # the colon of ${env:NAME} is none of a URL's
        passwords = _passwords_in(text)
        for variable in REFERENCE.findall(text):
            value = os.environ.get(variable)
            is_whole = text == f"${{{variable}}}"
            names = f"{name} {variable}"
            if variable in server.not_secret or (is_whole and name in server.not_secret):
                measured[variable] = value
            elif any(_fills(found, variable, value or "") for found in passwords):
                keys.add(variable)
            elif _is_setting(value or "", names, in_header=name in server.headers):
                measured[variable] = value and _without_passwords(value)
            elif is_whole and KEY_NAME.search(names):
                keys.add(variable)  # wherever else it is used
    return {variable: value for variable, value in measured.items() if variable not in keys}


def _passwords_in(text: str) -> list[re.Match[str]]:
    return [found for pattern in PASSWORDS for found in pattern.finditer(text)]


def _is_setting(value: str, names: str, in_header: bool) -> bool:
    if PASSWORD_NAME.search(names):
        return False
    return len(value) < MIN_LENGTH or not (in_header or KEY_NAME.search(names))


def _fills(password: re.Match[str], variable: str, value: str) -> bool:
    """Tells whether the variable gives a password within a longer text."""
    return variable in REFERENCE.findall(password["password"]) and _is_password(password, value)


def _is_password(found: re.Match[str], value: str) -> bool:
    """A short value after a name such as `sort_key` or `max_token` is a setting."""
    return len(value) >= MIN_LENGTH or bool(PASSWORD_NAME.search(found[0]))


def _without_passwords(value: str) -> str:
    for found in _passwords_in(value):
        if _is_password(found, found["password"]):
            value = value.replace(found[0], found[0].replace(found["password"], ""))
    return value
