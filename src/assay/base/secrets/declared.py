"""The secrets that a server or a model is given, which are masked before anything is stored."""

import json
import os
import re
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, Literal
from urllib.parse import unquote

from assay.base.secrets import looks
from assay.base.secrets.frames import within_values
from assay.base.secrets.looks import LONG, SCHEME
from assay.base.secrets.spellings import Spelling, spellings

REFERENCE = re.compile(r"\$\{(?:env:)?(\w+)\}")
MASK = re.compile(rb"\*{%d}|1{%d}" % (LONG, LONG))
# The fields of a JSON credential that say whose it is and what for. Replies repeat them.
_PUBLIC = re.compile(r"(id|type|email|ur[il]|host|user|name|region|domain|project|database)$", re.I)

Place = Literal[
    "request",
    "reply",
    "model_request",
    "final_message",
    "state",
    "notification",
    "noise",
    "stderr",
    "other",
]
Setting = tuple[str, str]  # a name, and its text with references unexpanded


class Secrets:
    def __init__(self) -> None:
        self._names: dict[str, set[str]] = {}  # by value
        self._spellings: list[tuple[Spelling, set[str]]] = []  # of the longest value first
        self.found: dict[Place, set[str]] = defaultdict(set)  # the names of what was masked

    def add(self, name: str, *values: str) -> None:
        for value in filter(None, values):
            if value not in self._names:
                names = self._names[value] = set()
                for each in spellings(value):
                    insort(self._spellings, (each, names), key=lambda pair: -len(pair[0].text))
            self._names[value].add(name)

    def learn(self, settings: Iterable[Setting], not_secret: Collection[str] = ()) -> None:
        """Takes as secrets each reference, value of a name like API_TOKEN and password in one."""
        for name, text in settings:
            reference = REFERENCE.fullmatch(text)
            if reference and name in not_secret:
                continue
            for variable in set(REFERENCE.findall(text)).difference(not_secret):
                self._declare(variable, secrets_in(variable, os.getenv(variable, ""), True))
            owner = reference[1] if reference else name
            if owner not in not_secret:
                value = REFERENCE.sub(lambda found: os.getenv(found[1], ""), text)
                self._declare(owner, secrets_in(name, value))

    def _declare(self, name: str, values: Iterable[str]) -> None:
        for value in values:
            self.add(name, value)
            # Words, numbers and paths are masked where a server says them, not in our own text.
            if len(value) > 5 and looks.is_mixed(value) and not looks.is_no_value(value):
                DECLARED.add(name, value)

    def mask(self, data: bytes, place: Place = "other") -> bytes:
        """Masks each secret in a frame or a file at its own length, so byte counts stay true."""
        return self._mask(data, place, is_text=place in ("stderr", "noise"))

    def mask_text(self, text: str, place: Place = "other") -> str:
        """Masks the secrets in text. Call it before cutting: half a secret would not be found."""
        return self._mask(text.encode(errors="replace"), place, is_text=True).decode()

    def mask_json(self, value: Any) -> Any:
        """Masks a value piece by piece, so that it keeps its shape."""
        match value:
            case dict():
                return {self._key(key): self.mask_json(each) for key, each in value.items()}
            case list():
                return [self.mask_json(each) for each in value]
        masked = self.mask_text(str(value))
        return value if masked == str(value) else masked

    def hide(self, text: str, instead: str) -> str:
        """Puts a word in place of each secret, which does not give its length away."""
        data = text.encode(errors="surrogatepass")
        for spelling, _ in self._spellings:
            if spelling.anchor in data:
                data = spelling.pattern.sub(instead.encode(), data)
        return data.decode(errors="surrogatepass")

    def _key(self, key: str) -> str:
        """A key that is a short word, such as `text`, is the structure's own."""
        return key if len(key) < LONG and key.isalpha() else self.mask_text(key)

    def _mask(self, data: bytes, place: Place, is_text: bool) -> bytes:
        for spelling, names in self._spellings:
            if spelling.anchor in data and spelling.pattern.search(data):
                blank = partial(spelling.pattern.sub, _stars if spelling.is_word else _blank)
                spares_structure = spelling.is_word and not is_text
                masked = within_values(data, blank) if spares_structure else blank(data)
                if masked != data or not spelling.is_word:
                    self.found[place] |= names
                data = masked
        return data


DECLARED = Secrets()
"""What was learnt in this process, and cannot be mistaken for anything else."""


def secrets_in(name: str, value: str, is_declared: bool = False) -> Iterator[str]:
    """Yields the secrets in a setting: the whole, and each part that a server may repeat alone."""
    for start, end in looks.credentials_in(value, "setting"):
        yield from (value[start:end], unquote(value[start:end]))
    is_named = looks.may_hold_secret(name, value)
    if not (is_named or is_declared):
        return
    # A short word or number is a setting, as in MAX_TOKENS=5, unless its name leaves no doubt.
    is_sure = looks.kind_of_name(name) in ("password", "token") and not looks.is_no_value(value)
    for whole in (value, re.sub(f"^{SCHEME}", "", value.strip())):
        if is_sure or len(whole) >= LONG or (len(whole) > 4 and looks.is_mixed(whole)):
            yield whole
        is_sure = is_sure or bool(re.match(SCHEME, value))
    if fields := _fields(value):
        for field, text in fields:
            yield from secrets_in(field, text, is_named and not _PUBLIC.search(field))
    elif "://" not in value:
        # The lines of a key, the cookies of a header, or the password of `user:password`.
        text = re.sub(r"-----[A-Z ]+-----|(?<![^\s;])[\w-]+[=:](?=[^\s=])", "\n", value)
        parts = re.split(r"[\s;]|\\n", text) if is_named else value.splitlines()
        yield from (part.strip() for part in parts if len(part.strip()) >= LONG)


def environment_secrets(settings: Iterable[Setting] = ()) -> Secrets:
    """Returns the secrets of a program that gets the whole environment, and these settings."""
    secrets = Secrets()
    secrets.learn(settings)
    for name, value in os.environ.items():
        secrets.add(name, *_undeclared_in(name, value))
    return secrets


@lru_cache(maxsize=1024)  # each helper program gets the same variables
def _undeclared_in(name: str, value: str) -> tuple[str, ...]:
    # Nobody declared these, and nobody can say that `MAX_TOKEN=5` is none.
    return tuple(each for each in secrets_in(name, value) if len(each) > 3)


def argument_settings(
    args: list[str], is_secret: Callable[[str], object] = looks.kind_of_name
) -> Iterator[Setting]:
    """Names the value of a flag such as --api-token after it, and any other word `args`."""
    for before, word in pairwise(["", *args]):
        flag, equals, value = word.partition("=")
        if equals and re.fullmatch(r"[\w-]+", flag) and is_secret(flag):
            yield flag, value
        elif re.fullmatch(r"-[\w-]*", before) and is_secret(before) and not word.startswith("-"):
            yield before, word
        else:
            yield "args", word


def _fields(value: str) -> list[Setting]:
    """Returns the texts in a JSON object, at any depth, with their keys."""
    found: list[tuple[str, Any]] = []
    with suppress(ValueError, RecursionError):
        json.loads(value, object_pairs_hook=found.extend, parse_int=str, strict=False)
    listed = ((key, each if isinstance(each, list) else [each]) for key, each in found)
    return [(key, text) for key, texts in listed for text in texts if isinstance(text, str)]


def _stars(found: re.Match[bytes]) -> bytes:
    return b"*" * len(found[0])


def _blank(found: re.Match[bytes]) -> bytes:
    """A run of digits stays one, since it may be a number in JSON."""
    return b"1" * len(found[0]) if found[0].isdigit() else _stars(found)
