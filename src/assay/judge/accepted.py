"""`accepted.yaml`: the losses that an author meant, written down for reviewers to see."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import BeforeValidator
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from assay.base.files import write
from assay.base.schema import Schema
from assay.base.secrets import masked_apart
from assay.judge.findings import Finding
from assay.spec.document import Document, plain_value

HEADER = "# Losses that were meant. `assay diff --accept` adds to this file, and keeps comments.\n"

Kind = Literal["catalog", "changed", "dropped"]
KINDS: dict[str, Kind] = {
    "breaking-change": "catalog",
    "value-changed": "changed",
    "call-no-longer-fails": "changed",
    "value-dropped": "dropped",
}


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str) else value


ByTool = Annotated[
    dict[str, Annotated[list[str], BeforeValidator(_as_list)]],
    BeforeValidator(lambda value: {} if value is None else value),
]


class Entry(NamedTuple):
    """One line of the file. It names one thing exactly: missing rows are not their fields."""

    kind: Kind
    tool: str
    what: str


class Accepted(Schema):
    catalog: ByTool = {}
    """By tool, the edits that may refuse a call, such as `removed` or `project required`."""
    changed: ByTool = {}
    """By tool, the paths whose values may differ."""
    dropped: ByTool = {}
    """By tool, the paths whose values may be missing."""

    def entries(self) -> set[Entry]:
        return {
            Entry(kind, tool, masked_apart(what))
            for kind in get_args(Kind)
            for tool, listed in getattr(self, kind).items()
            for what in listed
        }

    def marked(self, findings: Iterable[Finding]) -> list[Finding]:
        """Returns the findings, each saying whether it is accepted."""
        entries = self.entries()
        return [
            each.model_copy(update={"accepted": entry_of(each) in entries}) for each in findings
        ]


def entry_of(finding: Finding) -> Entry | None:
    """Returns None for a finding that cannot be accepted."""
    kind = KINDS.get(finding.rule)
    return Entry(kind, finding.tool, masked_apart(finding.path)) if kind else None


def read(path: Path) -> Accepted:
    """Reads the file. Without one, nothing is accepted."""
    if not path.exists():
        return Accepted()
    return Document(Path(), str(path)).parse(Accepted)


def add(path: Path, findings: Iterable[Finding]) -> Accepted:
    """Adds every finding that can be accepted, and returns all that the file then holds."""
    new = set(filter(None, map(entry_of, findings))) - read(path).entries()
    if new:
        write(path, _with_entries(_text_of(path), new))
    return read(path)


def _text_of(path: Path) -> str:
    if not path.exists():
        return HEADER
    data = path.read_bytes()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return data.decode(encoding).replace("\r\n", "\n")


def _with_entries(text: str, entries: set[Entry]) -> str:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    output = io.StringIO()
    document = yaml.load(text)
    if document is None:  # the library keeps no comment of a file that has nothing else
        output.writelines(f"{line}\n" for line in text.split("\n") if line.lstrip()[:1] == "#")
        document = CommentedMap()
    for kind, tool, what in sorted(entries):
        tools = _under(document, kind, CommentedMap())
        listed = _under(tools, _as_text(tool), [])
        if isinstance(listed, str):
            listed = tools[tool] = [listed]
        listed.insert(_place(listed, what), _as_text(what))
    yaml.dump(document, output)
    return output.getvalue()


def _as_text(name: str) -> Any:
    """Quotes a name that would be read back as something else, such as a number or `null`."""
    if name.isprintable() and type(plain_value(name)) is str:
        return name
    return DoubleQuotedScalarString(name)


def _under(mapping: CommentedMap, key: str, empty: Any) -> Any:
    """Returns the key's value, having put `empty` there if it has none."""
    if key not in mapping:
        mapping.insert(_place(list(mapping), key), key, empty)
    elif not mapping[key]:
        mapping[key] = empty
    return mapping[key]


def _place(names: list[Any], name: str) -> int:
    """Returns where a name goes to keep sorted names sorted."""
    return sum(str(other) < name for other in names)
