"""A family of processes, followed with a subreaper, `wait4` and psutil. Runs in the keeper."""

import ctypes
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

PR_SET_CHILD_SUBREAPER = 36
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def adopt_orphans() -> bool:
    """Make daemons our children, not init's, where the system can."""
    return sys.platform == "linux" and not ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)


def figure(value: float, method: str, state: str) -> dict[str, Any]:
    return {"value": value, "method": method, "state": state}


class Family:
    def __init__(self, adopts: bool) -> None:
        self.adopts = adopts
        self.leaders: list[subprocess.Popen[bytes]] = []
        self._seen: dict[psutil.Process, float] = {}  # with their CPU seconds
        self._cpu = 0.0
        self._peak_bytes = 0
        self._peak_tasks = 1

    def spawn(self, argv: list[str], env: dict[str, str], cwd: str, fds: list[int]) -> None:
        stdin, stdout, stderr = fds
        self.leaders.append(
            subprocess.Popen(
                argv,
                env=env,
                cwd=cwd,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        )

    def running(self) -> list[subprocess.Popen[bytes]]:
        return [leader for leader in self.leaders if leader.returncode is None]

    def reap(self) -> bool:
        """Collect those that have exited. False when we have no child left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self._cpu += usage.ru_utime + usage.ru_stime
            self._peak_bytes = max(self._peak_bytes, usage.ru_maxrss * RSS_UNIT)
            for leader in self.running():
                if leader.pid == pid:
                    leader.returncode = os.waitstatus_to_exitcode(status)

    def members(self) -> set[psutil.Process]:
        # Without a subreaper, a daemon is ours only because we saw it before it left.
        strays = {it for it in self._seen if not self.adopts and it.is_running()}
        return strays | set(psutil.Process().children(recursive=True))

    def sample(self) -> None:
        memory = tasks = 0
        for member in self.members():
            with suppress(psutil.Error), member.oneshot():
                self._seen[member] = sum(member.cpu_times()[:2])
                memory += member.memory_info().rss
                tasks += member.num_threads()
        self._peak_bytes = max(self._peak_bytes, memory)
        self._peak_tasks = max(self._peak_tasks, tasks)

    def signal_leaders(self, number: signal.Signals) -> None:
        for leader in self.running():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader.pid, number)

    def kill(self) -> None:
        self.signal_leaders(signal.SIGKILL)
        for member in self.members():
            with suppress(psutil.Error):
                member.kill()

    def counters(self) -> dict[str, Any]:
        method = "subreaper" if self.adopts else "wait4"
        # wait4 misses the children of a parent that ignores SIGCHLD. Samples may have seen them.
        sampled = sum(self._seen.values())
        final = self.adopts and sampled <= self._cpu
        cpu = round(max(self._cpu, sampled), 6)
        return {
            "cpu_seconds": figure(cpu, method, "final" if final else "sampled"),
            "peak_bytes": figure(self._peak_bytes, method, "sampled"),
            "peak_tasks": figure(self._peak_tasks, method, "sampled"),
        }
