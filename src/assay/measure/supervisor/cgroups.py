"""Child cgroups, v1 and v2: where we may make one, its limits, and its counters."""

import os
import signal
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# A delegated v2 cgroup to make children in, or "none" to use no cgroup.
SETTING = "ASSAY_CGROUP"
V1_CONTROLLERS = ("memory", "cpuacct", "pids")
V2_CONTROLLERS = {"memory", "pids"}
KILL_ROUNDS = 10
JOIN = "import sys\nfor file in sys.argv[1:]: open(file, 'wb', 0).write(b'0')"


class Cgroup(ABC):
    method: str
    # By name: the file, the key in it if it has several, and the factor to our unit.
    counters: dict[str, tuple[str, str | None, float]]

    def __init__(self, folders: Iterable[Path]) -> None:
        self.folders = list(folders)
        for folder in self.folders:
            folder.mkdir()
        self._procs = [f"{folder}/cgroup.procs" for folder in self.folders]

    def join(self) -> None:
        """Moves this process in. Runs between fork and exec, where each page touched is copied."""
        for procs in self._procs:
            os.write(os.open(procs, os.O_WRONLY), b"0")

    def read(self, name: str) -> float | None:
        """Returns a counter's value, or None if this kernel lacks it."""
        file, key, factor = self.counters[name]
        descriptor = self._open(file, os.O_RDONLY)
        if descriptor is None:
            return None
        words = os.read(descriptor, 4096).decode().split()
        os.close(descriptor)
        value = dict(zip(words[::2], words[1::2], strict=True)).get(key) if key else words[0]
        return None if value is None else int(value) * factor

    @abstractmethod
    def limit_memory(self, size: int) -> bool: ...

    @abstractmethod
    def forbid_swap(self, memory: int | None) -> bool: ...

    def limit_tasks(self, count: int) -> bool:
        return self._write("pids.max", count)

    def _open(self, file: str, flags: int) -> int | None:
        for folder in self.folders:
            with suppress(FileNotFoundError):
                return os.open(f"{folder}/{file}", flags)
        return None

    def _write(self, file: str, value: int) -> bool:
        with suppress(OSError):
            descriptor = self._open(file, os.O_WRONLY)
            if descriptor is not None:
                with open(descriptor, "wb", buffering=0) as setting:
                    return bool(setting.write(b"%d" % value))
        return False


class V1(Cgroup):
    method = "cgroup-v1"
    counters = {
        "cpu_seconds": ("cpuacct.usage", None, 1e-9),
        "bytes": ("memory.usage_in_bytes", None, 1),
        "peak_bytes": ("memory.max_usage_in_bytes", None, 1),
        "peak_tasks": ("pids.peak", None, 1),
        "out_of_memory": ("memory.oom_control", "oom_kill", 1),
        "out_of_tasks": ("pids.events", "max", 1),
    }

    def limit_memory(self, size: int) -> bool:
        return self._write("memory.limit_in_bytes", size)

    def forbid_swap(self, memory: int | None) -> bool:
        # v1 can only cap memory and swap together.
        return memory is not None and self._write("memory.memsw.limit_in_bytes", memory)


class V2(Cgroup):
    method = "cgroup-v2"
    counters = {
        "cpu_seconds": ("cpu.stat", "usage_usec", 1e-6),
        "bytes": ("memory.current", None, 1),
        "peak_bytes": ("memory.peak", None, 1),
        "peak_tasks": ("pids.peak", None, 1),
        "out_of_memory": ("memory.events", "oom_kill", 1),
        "out_of_tasks": ("pids.events", "max", 1),
    }

    def limit_memory(self, size: int) -> bool:
        return self._write("memory.max", size)

    def forbid_swap(self, memory: int | None) -> bool:
        return self._write("memory.swap.max", 0)


def own() -> dict[str, Path]:
    """Returns this process's cgroups by controller. The v2 one is under the empty name."""
    found: dict[str, Path] = {}
    with suppress(FileNotFoundError):
        rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
        paths = {name: Path(path) for _, names, path in rows for name in names.split(",")}
        for line in Path("/proc/self/mountinfo").read_text().splitlines():
            mount, _, filesystem = line.partition(" - ")
            top, point = mount.split()[3:5]
            kind, *_, options = filesystem.split()
            if kind not in ("cgroup", "cgroup2"):
                continue
            controllers = options.split(",") if kind == "cgroup" else [""]
            for name in controllers:
                if name in paths and paths[name].is_relative_to(top):
                    found[name] = point / paths[name].relative_to(top)
    return found


def offers_v2(folder: Path | None, file: str = "cgroup.subtree_control") -> bool:
    with suppress(OSError):
        return bool(folder and set((folder / file).read_text().split()) >= V2_CONTROLLERS)
    return False


def parents(setting: str | None) -> tuple[type[Cgroup] | None, list[Path]]:
    """Finds the kind of cgroup to make and its parents, without changing any that exists."""
    if setting == "none":
        return None, []
    ours = own()
    unified = Path(setting) if setting else ours.get("")
    if unified and offers_v2(unified) and _can_join_children([unified]):
        return V2, [unified]
    if all(name in ours for name in V1_CONTROLLERS):
        folders = list(dict.fromkeys(ours[name] for name in V1_CONTROLLERS))
        if _can_join_children(folders):
            return V1, folders
    return None, []


def _can_join_children(folders: list[Path]) -> bool:
    """Tries to join a new child. File modes do not tell: v2 refuses a move from outside a tree."""
    children = [folder / f"assay-probe-{os.urandom(4).hex()}" for folder in folders]
    made = []
    try:
        for child in children:
            child.mkdir()
            made.append(child)
        argv = [
            sys.executable,
            "-I",
            "-S",
            "-c",
            JOIN,
            *(f"{child}/cgroup.procs" for child in made),
        ]
        return not subprocess.run(argv, check=False, capture_output=True).returncode
    except OSError:
        return False
    finally:
        remove(made)


def claim_scope() -> str | None:
    """Steps aside, in a scope that systemd made for this process alone, to allow children."""
    with suppress(OSError, KeyError):
        scope = own()[""]
        (scope / "keeper").mkdir()
        (scope / "keeper" / "cgroup.procs").write_text("0")
        (scope / "cgroup.subtree_control").write_text("+memory +pids")
        return str(scope)
    return None


def kill(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            if (folder / "cgroup.kill").exists():  # v2 since Linux 5.14
                (folder / "cgroup.kill").write_text("1")
                continue
        killed: set[int] = set()
        for _ in range(KILL_ROUNDS):
            fresh = _members(folder) - killed
            if not fresh:
                break
            for pid in fresh:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            killed |= fresh
        else:
            # They fork faster than we kill. A last resort: refusals count as `out_of_tasks`.
            with suppress(OSError):
                (folder / "pids.max").write_text("0")


def _members(folder: Path) -> set[int]:
    pids: set[int] = set()
    for child, _, _ in os.walk(folder):
        with suppress(OSError):
            pids.update(map(int, Path(child, "cgroup.procs").read_text().split()))
    return pids - {0}  # 0 stands for a process of another namespace


def remove(folders: Iterable[Path]) -> None:
    for folder in folders:
        for _ in range(500):
            try:
                folder.rmdir()
                break
            except FileNotFoundError:
                break
            except OSError:  # it still has a process, or a child that the server made
                kill([folder])
                for child, _, _ in os.walk(folder, topdown=False):
                    with suppress(OSError):
                        os.rmdir(child)
                time.sleep(0.01)
