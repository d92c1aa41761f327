"""Puts a reference to a variable in place of a secret, in settings that are to be committed."""

import os
import re
from functools import partial
from urllib.parse import urlsplit

from assay.base.secrets import looks
from assay.base.secrets.declared import REFERENCE, argument_settings


class References:
    """A typed command loses what looks like a secret, and a client's settings all that may be one.

    Whoever types a command sees what is kept. A client's file holds real keys under any name.
    """

    def __init__(self) -> None:
        self.values: dict[str, str] = {}  # that each new variable stands for

    def command(self, words: list[str]) -> list[str]:
        safe = []
        named = zip(["", *words], words, argument_settings(words), strict=False)
        for before, word, (flag, text) in named:
            if flag != "args" and text and looks.may_hold_secret(flag, text):
                name, spans = flag, [(len(word) - len(text), len(word))]
            else:
                name, spans = "password", _credentials(before, word)
            spans = [(start, end) for start, end in spans if not REFERENCE.search(word[start:end])]
            safe.append(looks.replaced(word, spans, partial(self._refer, as_variable("mcp", name))))
        return safe

    def variable(self, server: str, key: str, value: str) -> str:
        is_plain = looks.is_plain(value) and not looks.may_hold_secret(key, value)
        if not value or is_plain or _refers_to_its_secrets(value):
            return value
        name = key if key.isidentifier() else as_variable(key)
        # The plain name must not stand for another server's value, or for one of the shell's.
        if self.values.get(name, os.environ.get(name, value)) != value:
            name = as_variable(server, key)
        return self._refer(name, value)

    def header(self, server: str, key: str, value: str) -> str:
        secret = re.sub(f"^{looks.SCHEME}", "", value)
        if not secret or _refers_to_its_secrets(secret):
            return value
        return value.removesuffix(secret) + self._refer(as_variable(server, key), secret)

    def url(self, server: str, url: str) -> str:
        if _refers_to_its_secrets(url) or not (urlsplit(url).query or looks.may_be_credential(url)):
            return url
        return self._refer(as_variable(server, "url"), url)

    def argument(self, server: str, before: str, word: str) -> str:
        flag, equals, value = word.partition("=") if re.match(r"[\w-]+=", word) else ("", "", word)
        label = flag
        if not flag and before.startswith("-") and not word.startswith("-"):
            label = before
        is_named = looks.may_hold_secret(label, value)
        if not value or REFERENCE.fullmatch(value):
            return word
        if _refers_to_its_secrets(value) and not is_named:
            return word
        sets_secret = re.search("[=:]", value) and looks.may_hold_secret(value, "")
        if is_named or sets_secret or looks.may_be_credential(value) or _credentials(before, word):
            label = label or f"argument {len(self.values) + 1}"
            return flag + equals + self._refer(as_variable(server, label), value)
        return word

    def _refer(self, name: str, value: str) -> str:
        if self.values.setdefault(name, value) != value:
            return self._refer(f"{name}_2", value)
        return f"${{{name}}}"


def as_variable(*words: str) -> str:
    return re.sub(r"\W+", "_", " ".join(words)).strip("_").upper()


def _credentials(before: str, word: str) -> list[looks.Span]:
    """Finds those in a word of a command. The flag before it may tell, as in `-u me:PASSWORD`."""
    lead = f"{before} " if before.startswith("-") else ""
    found = looks.credentials_in(lead + word, "setting")
    spans = [(start - len(lead), end - len(lead)) for start, end in found if start >= len(lead)]
    return spans if "/" in word else [*spans, *looks.random_words(word)]


def _refers_to_its_secrets(text: str) -> bool:
    """Tells of a text such as `postgres://me:${PASSWORD}@db`, which can stay as it is."""
    if not REFERENCE.search(text) or any(
        looks.credentials_in(REFERENCE.sub("${V}", text), "setting")
    ):
        return False
    pieces = re.split(r"[\s:/@=?&]", REFERENCE.sub(" ", text))
    return not any(map(looks.may_be_credential, pieces))
