"""`accepted.yaml`: the findings that an author meant, written down for reviewers to see.

An entry covers one finding as it was seen, on the branch that added it. Once the base has the
entry too, it is spent.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from assay.base.schema import Schema
from assay.base.secrets import masked, masked_apart
from assay.judge.findings import WHOLE, Finding, mark_of
from assay.judge.rules import all_rules
from assay.spec.document import Document
from assay.spec.editing import editing

HEADER = (
    "# Findings that were meant. `assay diff --accept` adds to this file, and keeps comments.\n"
)
MOST_MARKS = 12  # past these, one digest stands for them all
# The rules that each key of a file from version 0.1 accepts.
OF_VALUES = ("value-dropped", "value-changed", "field-renamed", "rows-reordered", "cannot-tell")
BY_PATH = {
    "catalog": ("breaking-change",),
    "changed": (*OF_VALUES, "call-no-longer-fails"),
    "dropped": OF_VALUES,
}


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str) else value


ByTool = Annotated[
    dict[str, Annotated[list[str], BeforeValidator(_as_list)]],
    BeforeValidator(lambda value: {} if value is None else value),
]


class Entry(Schema):
    """One accepted finding."""

    rule: str
    tool: str = ""
    path: str = ""
    seen: str = ""
    """What the report said, for reviewers."""
    size: float = 0
    """How many values, rows or cases it was, or by what percentage the cost rose."""
    marks: str = ""
    """Digests of what it was."""
    against: str = ""
    """The base that it was seen against."""

    def covers(self, finding: Finding) -> bool:
        if (self.rule, self.tool) != (finding.rule, finding.tool):
            return False
        own = entry_of(finding, self.against)
        marks = set(self.marks.split())
        is_within = WHOLE in marks or marks.issuperset(own.marks.split())
        return own.path == self.path and own.size <= self.size and is_within


class AcceptedFile(Schema):
    findings: Annotated[list[Entry], BeforeValidator(_as_list)] = []
    catalog: ByTool = {}
    """From version 0.1. By tool, the edits that may refuse a call, such as `project required`."""
    changed: ByTool = {}
    """From version 0.1. By tool, the paths whose values may differ."""
    dropped: ByTool = {}
    """From version 0.1. By tool, the paths whose values may be missing."""

    def places(self) -> list["Place"]:
        return [
            Place(kind, tool, masked_apart(path))
            for kind in BY_PATH
            for tool, paths in getattr(self, kind).items()
            for path in paths
        ]


@dataclass(frozen=True)
class Place:
    """An entry from version 0.1, which names a path and no size."""

    rule: str
    """The file's key, which stands for several rules."""
    tool: str
    path: str

    def covers(self, finding: Finding, path: str) -> bool:
        if finding.tool != self.tool or finding.rule not in BY_PATH[self.rule]:
            return False
        return path == f"{self.path}[]" or masked_apart(path) == self.path


@dataclass(frozen=True)
class Accepted:
    """The entries that the branch added."""

    entries: Sequence[Entry] = ()
    places: Sequence[Place] = ()

    def marked(self, findings: Iterable[Finding]) -> list[Finding]:
        """Returns the findings, each saying whether it is accepted."""
        return [each.model_copy(update={"accepted": self._covers(each)}) for each in findings]

    def unused(self, findings: Sequence[Finding]) -> list[Entry | Place]:
        entries = [entry for entry in self.entries if not any(map(entry.covers, findings))]
        paths = [(finding, path) for finding in findings for path in finding.places]
        places = [each for each in self.places if not any(each.covers(*path) for path in paths)]
        return [*entries, *places]

    def _covers(self, finding: Finding) -> bool:
        return all_rules()[finding.rule].acceptable and (
            any(entry.covers(finding) for entry in self.entries)
            or all(
                any(each.covers(finding, path) for each in self.places) for path in finding.places
            )
        )


def entry_of(finding: Finding, against: str) -> Entry:
    marks = sorted(set(finding.marks))
    return Entry(
        rule=finding.rule,
        tool=finding.tool,
        path=masked_apart(finding.path),
        seen=masked(finding.message),
        size=finding.size,
        marks=" ".join(marks) if len(marks) <= MOST_MARKS else mark_of(" ".join(marks)),
        against=against,
    )


def read(path: Path, on_base: str | None, against: str) -> Accepted:
    """`on_base` is the file as the base has it. A release has none, and goes by its name."""
    own = _parsed(str(path), path.read_bytes() if path.exists() else b"")
    if on_base is None:
        return Accepted([each for each in own.findings if each.against == against], own.places())
    spent = _parsed(f"{path.name} of the base", on_base.encode())
    old = {(each.rule, each.tool, each.path, each.against) for each in spent.findings}
    return Accepted(
        [
            each
            for each in own.findings
            if (each.rule, each.tool, each.path, each.against) not in old
        ],
        [each for each in own.places() if each not in spent.places()],
    )


def _parsed(name: str, data: bytes) -> AcceptedFile:
    return Document(Path(), name, data).parse(AcceptedFile) if data.strip() else AcceptedFile()


def acceptable(findings: Iterable[Finding]) -> list[Finding]:
    """Returns the findings that can be accepted, and are not yet."""
    return [each for each in findings if all_rules()[each.rule].acceptable and not each.accepted]


def add(path: Path, findings: Iterable[Finding], against: str) -> None:
    entries = [entry_of(finding, against) for finding in acceptable(findings)]
    if not entries:
        return
    with editing(path, HEADER) as document:
        listed = document.get("findings") or []
        for entry in entries:
            fields = entry.model_dump(exclude_defaults=True)
            if entry.size:
                fields["size"] = int(entry.size) if entry.size.is_integer() else entry.size
            listed.append(fields)
        document["findings"] = listed
