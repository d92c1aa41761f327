"""Secrets come from the environment by name, and are masked before anything is stored."""

import json
import os
import re
from collections.abc import Mapping

from assay.errors import AssayError

REFERENCE = re.compile(r"\$\{(?:env:)?(\w+)\}")
SECRET_NAME = re.compile(r"token|secret|passw|credential|authorization|(?<![a-z])(api)?key", re.I)
MIN_LENGTH = 8  # masking a value such as "1" would wreck every frame


class Secrets:
    def __init__(self) -> None:
        self._spellings: set[bytes] = set()

    def add(self, value: str) -> None:
        if len(value) >= MIN_LENGTH:
            in_json = json.dumps(value)[1:-1]
            # A result's text is often JSON itself, inside the frame's JSON.
            self._spellings |= {it.encode() for it in (value, in_json, json.dumps(in_json)[1:-1])}

    def read(self, variable: str) -> str:
        if not (value := os.environ.get(variable)):
            raise AssayError(f"The environment variable {variable} is not set. Export it.")
        self.add(value)
        return value

    def expand(self, text: str) -> str:
        return REFERENCE.sub(lambda match: self.read(match[1]), text)

    def expand_all(self, settings: Mapping[str, str]) -> dict[str, str]:
        """A value written out under a name such as API_TOKEN is a secret too."""
        expanded = {name: self.expand(value) for name, value in settings.items()}
        for name, value in expanded.items():
            if SECRET_NAME.search(name):
                self.add(value)
        return expanded

    def mask(self, data: bytes) -> bytes:
        """Keeps the length, so that byte counts stay true."""
        for secret in sorted(self._spellings, key=len, reverse=True):
            data = data.replace(secret, b"*" * len(secret))
        return data
