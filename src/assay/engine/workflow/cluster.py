"""What a job that runs trials asks of a cluster, and of its file system."""

import fcntl
import math
from collections.abc import Iterable
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.files import draft, publish
from assay.base.paths import RECEIPTS, RUN_LOCK
from assay.spec.cohort import Cohort

MIB = 2**20
HARNESS_MIB = 768
CLIENT_MIB = 1024
SERVER_MIB = 1024  # if the study sets no limit
SLACK_SECONDS = 10  # for each trial, to set it up and end it


def memory_mib(cohort: Cohort) -> int:
    limits = cohort.limits
    server_bytes = limits.memory_bytes or limits.stop_bytes
    server = server_bytes / MIB if server_bytes else SERVER_MIB
    replies = 4 * limits.max_reply_bytes / MIB  # as bytes, and parsed
    client = CLIENT_MIB if cohort.driver.client else 0
    return math.ceil(HARNESS_MIB + replies + server + client)


def minutes(work: Iterable[tuple[Cohort, int]]) -> int:
    """Return enough time for every trial to reach its limit, given each cohort's pairs."""
    return 2 + math.ceil(sum(pairs * _pair_seconds(cohort) for cohort, pairs in work) / 60)


def _pair_seconds(cohort: Cohort) -> float:
    limits = cohort.limits
    trial_seconds = limits.seconds + SLACK_SECONDS
    if any(arm.bare for arm in cohort.study.arms.values()):
        trial_seconds += limits.seconds
    pair_seconds = 2 * trial_seconds
    if limits.min_free_bytes or limits.max_load:
        pair_seconds += limits.wait_seconds
    return pair_seconds


def check_links(root: Path) -> None:
    """Receipts are published by hard link, so that none is ever overwritten."""
    with draft(root / RECEIPTS / "probe") as probe:
        try:
            publish(probe, b"")
        except PermissionError as error:
            raise AssayError(
                f"{RECEIPTS}/ must be writable and allow hard links ({error.strerror}). "
                "Move the workspace."
            ) from None


def check_locks(root: Path) -> None:
    """A node must be unable to take the lock that the run holds on the submitting host."""
    with (root / RUN_LOCK).open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
    raise AssayError(
        "This node does not see the run's lock. Either the run has ended, or the file system does "
        "not share flock between hosts, and a pair could run twice. Use one that does."
    )
