"""Which clients cannot take each quirk of a server. The CLIs are the pinned ones."""

from collections.abc import Iterable
from dataclasses import dataclass

from assay.base.words import all_of
from assay.measure.protocol.quirks import LONGEST_NAME
from assay.measure.receipts.format import Quirk, Status
from assay.spec.metrics import CLIENT_NAMES, Cli

PYTHON = "the Python SDK"
TYPESCRIPT = "the TypeScript SDK 1.x"
CLAUDE = CLIENT_NAMES["claude"]
CODEX = CLIENT_NAMES["codex"]
GEMINI = CLIENT_NAMES["gemini"]
EVERY_CLIENT = (PYTHON, TYPESCRIPT, CLAUDE, CODEX, GEMINI)


@dataclass(frozen=True)
class Tolerance:
    habit: str
    refused_by: tuple[str, ...]
    limit_shows_as: tuple[Status, ...] = ()
    """Where the protocol allows the habit, the failures that are then the client's limit."""


TOLERANCE: dict[Quirk, Tolerance] = {
    "asks_for_input": Tolerance(
        "asks the user or a model for input, which no trial gives",
        EVERY_CLIENT,
        (Status.INVALID_REPLY, Status.CALL_NOT_MADE),
    ),
    "batch": Tolerance("sends a batch of messages", EVERY_CLIENT, (Status.TIMED_OUT,)),
    "bom": Tolerance("starts a message with a BOM", (PYTHON, TYPESCRIPT, CLAUDE, GEMINI)),
    "changing_tools": Tolerance("changes its tools in mid-task", (CODEX,), (Status.CALL_NOT_MADE,)),
    "draft_revision": Tolerance("speaks the revision 2024-10-07", (PYTHON,)),
    "empty_cursor": Tolerance(
        "gives an empty nextCursor, which only Codex takes for another page",
        (CLAUDE, CODEX, GEMINI),
        (Status.CALL_NOT_MADE,),
    ),
    "extra_key": Tolerance("puts a key of its own beside `result`", (TYPESCRIPT, CLAUDE, GEMINI)),
    "half_character": Tolerance("sends half of a surrogate pair", (PYTHON, CODEX)),
    "invalid_utf8": Tolerance("sends text that is not UTF-8", (CODEX,)),
    "long_name": Tolerance(
        f"has a tool whose name is over {LONGEST_NAME} characters",
        (CLAUDE,),
        (Status.CALL_NOT_MADE,),
    ),
    "no_content": Tolerance("sends a result without `content`", (PYTHON, GEMINI)),
    "not_a_number": Tolerance("sends NaN or Infinity", (TYPESCRIPT, CLAUDE, CODEX, GEMINI)),
    "null_error": Tolerance("sends a null `error`", (TYPESCRIPT, CLAUDE, CODEX, GEMINI)),
    "null_in_catalog": Tolerance("has a null field in its catalog", (TYPESCRIPT, GEMINI)),
    "null_in_result": Tolerance("has a null field in a result", (TYPESCRIPT, CLAUDE)),
    "paged_catalog": Tolerance(
        "has more than one page of tools", (GEMINI,), (Status.CALL_NOT_MADE,)
    ),
    "stateless_only": Tolerance(
        "speaks only the stateless revision", (TYPESCRIPT, GEMINI), (Status.TOOLS_NOT_OFFERED,)
    ),
    "unmarked": Tolerance("sends a reply without `jsonrpc`", EVERY_CLIENT),
    "untyped_schema": Tolerance(
        "has an input schema without a `type`", (PYTHON, TYPESCRIPT, CLAUDE, GEMINI)
    ),
}


def describe(quirk: Quirk) -> str:
    """Returns the rest of a sentence that starts with the server."""
    return f"{TOLERANCE[quirk].habit}. That can fail in {all_of(TOLERANCE[quirk].refused_by)}"


def client_limit(quirks: Iterable[Quirk], cli: Cli | None, status: Status) -> str | None:
    """Names the limit of a client that explains a failure, if there is one."""
    client = CLIENT_NAMES[cli] if cli else PYTHON
    for quirk in sorted(quirks):
        tolerance = TOLERANCE[quirk]
        if client in tolerance.refused_by and status in tolerance.limit_shows_as:
            return f"This is a limit of {client}, not a fault: the server {tolerance.habit}."
    return None
