"""Ties a run's local jobs to it, so that stopping the run stops its trials at once."""

import os
import signal
import socket
import threading
import time
import uuid
from contextlib import suppress

import psutil

from assay.paths import RUN


def lead_jobs() -> None:
    """In Snakemake's process. On a signal to it alone, it would wait for a whole block."""
    os.environ[RUN] = f"{uuid.uuid4().hex},{os.getpid()},{_session()}"

    def interrupt(*_: object) -> None:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error, ProcessLookupError):
                if os.getpgid(child.pid) == os.getpgrp():  # not keepers: they clear up
                    child.terminate()
        raise KeyboardInterrupt

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGTERM, interrupt)


def follow_run() -> None:
    """In a job: leave if the run is killed. A job on a cluster node carries on."""
    _, pid, session = os.environ.get(RUN, ",,").split(",")

    def watch() -> None:
        with suppress(psutil.Error):
            run = psutil.Process(int(pid))
            while run.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    if session == _session() and "SLURM_JOB_ID" not in os.environ:
        threading.Thread(target=watch, daemon=True).start()


def _session() -> str:
    return f"{os.getsid(0)}@{socket.gethostname()}"
