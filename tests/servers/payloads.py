"""Ways of using CPU and memory that fool simple accounting.

Each process reports its own CPU, or leaves that to the parent that waits for it.
"""

import os
import resource
import signal
import sys
import time
from contextlib import suppress

MIB = 2**20


def burn(seconds):
    start = time.process_time()
    while time.process_time() - start < seconds:
        sum(range(1000))


def hold(mib, seconds):
    memory = b"x" * (mib * MIB)
    time.sleep(seconds)
    return len(memory)


def report():
    waited = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    os.write(1, f"{time.process_time() + waited}\n".encode())


def child(*steps, daemon=False):
    if os.fork():
        return
    if daemon:
        os.setsid()
        if os.fork():
            os._exit(0)
    for step in steps:
        step()
    os._exit(0)


def wait_for_all():
    """By a pipe, which daemons hold too."""
    os.close(DONE[1])
    os.read(DONE[0], 1)


DONE = os.pipe()
match sys.argv[1]:
    case "spike":
        hold(300, 0.05)
    case "daemon":
        child(lambda: burn(0.5), lambda: hold(100, 0), report, daemon=True)
    case "immortal":
        child(lambda: burn(0.3), report, lambda: os.close(DONE[1]), signal.pause, daemon=True)
    case "three":
        gate, ready = os.pipe(), os.pipe()
        for _ in range(3):
            kept = []
            child(
                lambda kept=kept: kept.append(b"x" * (100 * MIB)),
                lambda: os.write(ready[1], b"."),
                lambda: os.read(gate[0], 1),
            )
        for _ in range(3):
            os.read(ready[0], 1)
        time.sleep(0.4)
        os.write(gate[1], b"...")
    case "many":
        for _ in range(50):
            child(lambda: burn(0.01))
            os.wait()
    case "unwaited":
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        child(lambda: burn(0.5), report)
    case "eleven":
        gate = os.pipe()
        for _ in range(10):
            child(lambda: os.read(gate[0], 1))
        time.sleep(0.2)
        os.write(gate[1], b"." * 10)
wait_for_all()
with suppress(ChildProcessError):
    while True:
        os.wait()
report()
os.write(1, b"end\n")
os._exit(0)
