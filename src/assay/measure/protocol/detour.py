"""What stands between every server and the network: nothing, unless a backend is replayed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from assay.measure.supervisor.supervisor import Launch
from assay.replies.reply import Call, Reply


class Detour:
    def launch(self, launch: Launch) -> Launch:
        return launch

    def call_begins(self) -> None:
        """It is not told of the set-up's calls."""

    def call_ended(self, call: Call, reply: Reply) -> None:
        """The server is still running."""

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Applies to all sessions meanwhile, whether trials, listings or drafts."""
        token = _TAKEN.set(self)
        try:
            yield
        finally:
            _TAKEN.reset(token)


_TAKEN: ContextVar[Detour] = ContextVar("detour")


def detour() -> Detour:
    return _TAKEN.get(Detour())
