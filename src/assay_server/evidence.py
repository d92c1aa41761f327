"""Evidence: the complete record of one analysis, retained under an id made from its content."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, Generic, TypeVar

from typing_extensions import TypedDict

from assay_server.errors import ToolError

MAX_RETAINED_BYTES = 256 * 2**20

Json = Mapping[str, Any]
Result = TypeVar("Result", bound=Json)


class Subject(TypedDict):
    sha256: str
    bytes: int


class Provider(TypedDict):
    name: str
    version: str


class Evidence(TypedDict, Generic[Result]):
    evidence_id: str
    operation: str
    subject: Subject
    parameters: Json
    provider: Provider
    result: Result
    limitations: list[str]


def canonical(value: Json) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=True).encode()


class Store:
    """One session's state. Past the bound, the oldest Evidence is dropped."""

    def __init__(self, max_bytes: int = MAX_RETAINED_BYTES) -> None:
        self.unknowns: list[Json] = []  # their heads, in id order
        self._max_bytes = max_bytes
        self._retained: dict[str, tuple[Evidence[Any], int]] = {}

    def retain(
        self,
        *,
        operation: str,
        artifact: bytes,
        parameters: Json,
        provider: Provider,
        result: Result,
        limitations: list[str],
    ) -> Evidence[Result]:
        """Record an analysis. `parameters` holds what changes the result, never its delivery."""
        evidence = Evidence(
            evidence_id="",
            operation=operation,
            subject=Subject(sha256=sha256(artifact).hexdigest(), bytes=len(artifact)),
            parameters=parameters,
            provider=provider,
            result=result,
            limitations=limitations,
        )
        content = canonical({key: value for key, value in evidence.items() if key != "evidence_id"})
        if len(content) > self._max_bytes:
            raise ToolError(
                "evidence_too_large",
                f"The Evidence takes {len(content)} bytes; a session retains {self._max_bytes}.",
            )
        evidence["evidence_id"] = evidence_id = f"ev_{sha256(content).hexdigest()}"

        self._retained.pop(evidence_id, None)
        self._retained[evidence_id] = (evidence, len(content))
        while sum(size for _, size in self._retained.values()) > self._max_bytes:
            del self._retained[next(iter(self._retained))]
        return evidence

    def get(self, evidence_id: str) -> Evidence[Any]:
        if evidence_id not in self._retained:
            raise ToolError(
                "unknown_evidence",
                "This session retains no Evidence with that id. Inspect the artifact again.",
            )
        return self._retained[evidence_id][0]

    def all(self) -> list[Evidence[Any]]:
        """In id order, so that a bundle does not depend on the order of calls."""
        return [self.get(evidence_id) for evidence_id in sorted(self._retained)]
