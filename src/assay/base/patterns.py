"""Searches with a user's pattern, which can backtrack for ever."""

import re
import signal
import threading
from typing import Any

from assay.base import function_worker


def findall(pattern: str, text: str, seconds: float) -> list[Any]:
    """Raises TimeoutError past the limit."""
    if threading.current_thread() is not threading.main_thread():  # no signal could stop it here
        return list(function_worker.within(seconds, re.findall, pattern, text, re.MULTILINE))
    # A trial's plan runs in the main thread, with the clock running, so it starts no process.
    signal.signal(signal.SIGVTALRM, _stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        return re.findall(pattern, text, re.MULTILINE)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _stop(*_: object) -> None:
    raise TimeoutError
