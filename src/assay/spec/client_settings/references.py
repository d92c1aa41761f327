"""Puts a reference to a variable in place of whatever may be a secret."""

import os
import re
from urllib.parse import urlsplit

from assay.base.secrets import REFERENCE, SECRET_NAME, passwords_in

PATHS = re.compile(r"[~./][\w ./~:@+-]*")
# What is plainly no secret: a short word, a number, a region, a host, or a URL with no query.
HARMLESS = re.compile(
    r"[A-Za-z_-]{0,15}|\d{1,5}(\.\d+)*|[a-z]+(-[a-z]+)+-?\d"
    r"|(https?://)?(localhost|[a-z\d-]+(\.[a-z\d-]+)*\.[a-z]{2,}|[\d.]{7,15})(:\d+)?(/[\w./-]*)?"
)
# A long run of mixed letters and digits, a login in a URL, or a bearer token.
TOKEN = re.compile(
    r"(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{20,}|://[^/\s]*@|\b(bearer|basic) |^(sk|gh\w|xox\w)[-_]",
    re.I,
)


def as_variable(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_").upper()


class References:
    def __init__(self) -> None:
        self._values: dict[str, str] = {}  # that each new variable stands for

    def variable(self, server: str, key: str, value: str) -> str:
        is_plain = PATHS.fullmatch(value) or (HARMLESS.fullmatch(value) and not TOKEN.search(value))
        if not value or _refers_to_its_secrets(value) or (is_plain and not SECRET_NAME.search(key)):
            return value
        name = key if key.isidentifier() else as_variable(key)
        # The plain name must not stand for another server's value, or for one of the shell's.
        if self._values.get(name, os.environ.get(name, value)) != value:
            name = as_variable(f"{server} {key}")
        return self._refer(name, value)

    def header(self, server: str, key: str, value: str) -> str:
        secret = re.sub(r"(?i)^(bearer|basic|token) ", "", value)
        if not secret or _refers_to_its_secrets(secret):
            return value
        return value.removesuffix(secret) + self._refer(as_variable(f"{server} {key}"), secret)

    def url(self, server: str, url: str) -> str:
        has_query = bool(urlsplit(url).query)
        if _refers_to_its_secrets(url) or not (has_query or TOKEN.search(url)):
            return url
        return self._refer(as_variable(f"{server} url"), url)

    def argument(self, server: str, before: str, word: str) -> str:
        flag, equals, value = word.partition("=") if re.match(r"[\w-]+=", word) else ("", "", word)
        label = flag
        if not flag and before.startswith("-") and not word.startswith("-"):
            label = before
        if not value or REFERENCE.fullmatch(value):
            return word
        if _refers_to_its_secrets(value) and not SECRET_NAME.search(label):
            return word
        is_token = TOKEN.search(value) and not PATHS.fullmatch(value)
        sets_secret = SECRET_NAME.search(value) and re.search("[=:]", value)
        if SECRET_NAME.search(label) or is_token or sets_secret:
            label = label or f"argument {len(self._values) + 1}"
            return flag + equals + self._refer(as_variable(f"{server} {label}"), value)
        return word

    def _refer(self, name: str, value: str) -> str:
        if self._values.setdefault(name, value) != value:
            return self._refer(f"{name}_2", value)
        return f"${{{name}}}"


def _refers_to_its_secrets(text: str) -> bool:
    """Tells of a text such as `postgres://me:${PASSWORD}@db`, which can stay as it is."""
    if not REFERENCE.search(text):
        return False
    if not all(REFERENCE.fullmatch(found["password"]) for found in passwords_in(text)):
        return False
    pieces = re.split(r"[\s:/@=?&]", REFERENCE.sub(" ", text))
    return not any(map(TOKEN.search, pieces))
