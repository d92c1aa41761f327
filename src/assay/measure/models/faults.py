"""Tells from a provider's error whose fault it is. Its HTTP status alone does not say."""

import json
import re
from dataclasses import dataclass
from typing import Any

from assay.base.secrets import masked_start
from assay.measure.receipts.format import Status

MAX_CHARACTERS = 500

# Error codes and the words of messages, in the order that they are tried.
SIGNS = {
    Status.CREDIT_SPENT: (
        r"insufficient_quota|billing_(error|hard_limit|not_active)|budget_exceeded",
        r"usage_limit_reached|usage_not_included|credit.balance|insufficient credits",
        r"usage limits?\b|spend(ing)?.(limit|cap)|credits are depleted",
        r"PerDay|Request too large for",  # limits that no wait within a trial would lift
    ),
    # The request was too long, broke a policy, or held a tool or a result that is not valid.
    Status.MODEL_REFUSED: (
        r"context_length_exceeded|request_too_large|string_above_max_length|array_above_max_length",
        r"prompt is too long|context (window|limit|length)|token count.{0,40}exceeds",
        r"invalid_prompt|content.filter|(content|cyber|bio|misalignment)_policy|usage policy",
        r"invalid_function_parameters|\btools[.\[]\d|function_declarations",
        r"messages\.\d+\.content|invalid_image|process (input )?image|surrogate",
    ),
    Status.MODEL_UNKNOWN: (r"model_not_found|DeploymentNotFound|not a valid model|invalid model",),
    Status.KEY_REFUSED: (r"API_KEY_INVALID|invalid_api_key|authentication_error",),
    Status.RATE_LIMITED: (r"rate_limit|slow_down|RESOURCE_EXHAUSTED",),
}
BY_CODE = {
    401: Status.KEY_REFUSED,
    402: Status.CREDIT_SPENT,
    403: Status.KEY_REFUSED,
    404: Status.MODEL_UNKNOWN,
    408: Status.PROVIDER_OUTAGE,
    409: Status.PROVIDER_OUTAGE,
    413: Status.MODEL_REFUSED,
    429: Status.RATE_LIMITED,
}
# Google gives the wait in the body, and OpenAI in the message of an error within a stream.
WAIT = re.compile(r'(?:"retryDelay": ?"|try again in )(\d+(?:\.\d+)?) ?(ms|s)')


@dataclass(frozen=True)
class Fault:
    status: Status
    said: str
    """The provider's own words."""
    wait: float | None = None
    """The seconds after which it wants the request again."""


def fault_of(code: int, body: str, wait: float | None = None) -> Fault:
    """`code` is the HTTP status, which is 200 for an error within a stream."""
    if wait is None and (found := WAIT.search(body)):
        wait = float(found[1]) / (1000 if found[2] == "ms" else 1)
    words = masked_start(_message_in(body), MAX_CHARACTERS)
    return Fault(_status(code, body), words if code == 200 else f"HTTP {code}: {words}", wait)


def error_in(event: Any) -> Any:
    """Returns the error that a body or an event holds, in any of the APIs."""
    match event:
        case {"error": error} | {"response": {"error": error}} | [{"error": error}] if error:
            return error
        case {"type": "error" | "response.failed"}:
            return event
    return None


def _status(code: int, body: str) -> Status:
    if code >= 500:
        return Status.PROVIDER_OUTAGE
    for status, patterns in SIGNS.items():
        # A rate limit's advice may speak of a shorter prompt.
        can_apply = status != Status.MODEL_REFUSED or code != 429
        if can_apply and re.search("|".join(patterns), body, re.IGNORECASE):
            return status
    if code == 200:
        is_invalid = re.search("invalid_(request|argument)", body, re.IGNORECASE)
        return Status.SETTING_REFUSED if is_invalid else Status.PROVIDER_OUTAGE
    # An error that is not known stops the run, since blaming an arm could decide a verdict.
    return BY_CODE.get(code, Status.SETTING_REFUSED)


def _message_in(body: str) -> str:
    try:
        error = error_in(json.loads(body))
    except (ValueError, RecursionError):
        return body.strip()
    match error:
        case {"message": str(message), "code": str(code)} | {
            "message": str(message),
            "type": str(code),
        }:
            return f"{message} ({code})"
        case {"message": str(message)} | str(message):
            return message
    return body.strip()
