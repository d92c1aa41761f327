"""The check of the host before a pair starts."""

import os
import time

import psutil

from assay.spec.config import Limits


def wait_for_host(limits: Limits) -> str | None:
    """Returns None once the host is fit to measure on, or else why it stayed unfit."""
    deadline = time.monotonic() + limits.wait_seconds
    while problem := _why_unfit(limits):
        if time.monotonic() >= deadline:
            waited = f"{limits.wait_seconds:g} s"
            return f"The host {problem}, after {waited}. Run again when it is idle."
        time.sleep(1)
    return None


def _why_unfit(limits: Limits) -> str | None:
    if limits.min_free_bytes:
        free = psutil.virtual_memory().available
        if free < limits.min_free_bytes:
            return f"has {free >> 20:,} MiB available, less than limits.min_free_bytes"
    if limits.max_load:
        load = os.getloadavg()[0] / (os.cpu_count() or 1)
        if load > limits.max_load:
            return f"has a load of {load:.2f} per CPU, more than limits.max_load"
    return None
