"""Follows the servers' processes, and the cases that run in them."""


class Observer:
    """One process runs at a time, and one case in it. This observer does nothing.

    A case with a process of its own begins before that starts, so the start is a part of it.
    In a shared process the greeting and the set-up come before the first case.
    """

    def server_starts(self, arm: str) -> None:
        """Called first."""

    def case_begins(self, arm: str, case: str, repeat: int) -> None:
        """Repeats count from 1. If one begins a second time, its first run was thrown away."""

    def case_ended(self, arm: str, case: str, repeat: int) -> bool:
        """Returns whether it is in doubt. If it shared its process, it then runs again alone."""
        return False

    def server_ended(self, arm: str) -> None:
        """Called last, once all of the server's processes have gone."""
