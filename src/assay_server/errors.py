"""The one shape of every tool error."""

from typing_extensions import TypedDict


class Error(TypedDict):
    code: str
    message: str
    evidence_id: str | None


class Failure(TypedDict):
    error: Error


class ToolError(Exception):
    """Something the caller can act on. The message holds no path, so replies stay deterministic."""

    def __init__(self, code: str, message: str, evidence_id: str | None = None) -> None:
        super().__init__(message)
        self.failure = Failure(error=Error(code=code, message=message, evidence_id=evidence_id))
