"""The secrets that servers are given, and the dummies that they get in replay."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from assay.base.files import digest
from assay.base.secrets import REFERENCE
from assay.base.secrets.declared import secrets_in
from assay.base.secrets.looks import is_plain
from assay.spec.backend import Backend
from assay.spec.config import Server


class Credentials:
    def __init__(self, servers: Iterable[Server], backend: Backend) -> None:
        self._backend = backend
        self._variables: dict[str, str] = {}  # each with the name that the server gets it under
        self._written: dict[str, list[str]] = {}
        for server in servers:
            for name, text in server.settings():
                if name in server.not_secret:
                    continue
                for variable in set(REFERENCE.findall(text)).difference(server.not_secret):
                    self._variables[variable] = name if REFERENCE.fullmatch(text) else variable
                if not REFERENCE.search(text):
                    self._written.setdefault(name, []).extend(secrets_in(name, text))
        self.settings = sorted(it for it in self._variables if os.getenv(it) and not self._in(it))
        """The variables that hold no secret, such as an address. No dummy could stand for one."""

    def values(self) -> dict[str, list[str]]:
        """Returns each secret as it is now: the whole, and then its parts."""
        given = (it for it in sorted(self._variables) if it not in self.settings)
        found = self._written | {it: [os.getenv(it, ""), *self._in(it)] for it in given}
        return {
            name: sorted(set(it), key=lambda v: (-len(v), v)) for name, it in found.items() if it
        }

    @contextmanager
    def as_dummies(self) -> Iterator[None]:
        real = {it: os.getenv(it) for it in self._variables if it not in self.settings}
        for name in real:
            os.environ[name] = (
                self._backend.dummies.get(name) or f"dummy0{digest(name.encode())[:26]}"
            )
        try:
            yield
        finally:
            for name, value in real.items():
                del os.environ[name]
                os.environ.update({} if value is None else {name: value})

    def _in(self, variable: str) -> list[str]:
        value = os.getenv(variable, "")
        if is_plain(value) and any(host in value for host in self._backend.hosts):
            return []
        return [*secrets_in(variable, value, True), *secrets_in(self._variables[variable], value)]
