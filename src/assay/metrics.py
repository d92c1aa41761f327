"""The metrics, and what each kind of driver can say about them."""

from dataclasses import dataclass

SERVER = (
    "calls",
    "errors",
    "seconds",
    "cpu_seconds",
    "peak_bytes",
    "request_tokens",
    "reply_bytes",
    "reply_tokens",
    "catalog_bytes",
    "catalog_tokens",
)
PHASES = ("startup_seconds", "catalog_seconds", "call_seconds")
METRICS = SERVER + PHASES

# Counted by us with o200k. A vendor's own tokenizer will differ.
ESTIMATES = ("request_tokens", "reply_tokens", "catalog_tokens")


@dataclass(frozen=True)
class DriverKind:
    metrics: tuple[str, ...]
    primary: str
    pairs: int
    min_pairs: int


KINDS = {"sdk": DriverKind(METRICS, "reply_tokens", pairs=6, min_pairs=5)}


def kind_of(driver: str) -> DriverKind:
    return KINDS[driver.partition(":")[0]]
