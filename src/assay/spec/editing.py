"""Edits the YAML files that users write, and spells values so that they read back as they were."""

import codecs
import io
import json
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import indent
from typing import Any, NoReturn

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString
from ruamel.yaml.tag import Tag

from assay.base.errors import AssayError
from assay.base.files import draft
from assay.spec.document import Ambiguous, Document, plain_value

ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
TAG = "tag:yaml.org,2002:"
KINDS = {kind: kind.__name__ for kind in (str, bool, int, float, Ambiguous)} | {type(None): "null"}


@contextmanager
def editing(path: Path, opening: str = "") -> Iterator[CommentedMap]:
    """Yields the file's mapping, and saves what changed. A new file starts with `opening`.

    Top-level entries that did not change keep their bytes, and new ones go at the end. Raises
    AssayError, with the file as it was, unless the result reads back as the edited mapping.
    """
    data = path.read_bytes() if path.exists() else opening.encode()
    if not isinstance(Document(path.parent, path.name, data).value, dict | None):
        _refuse(path, "it is not made of 'key: value' lines.")
    encoding = ENCODINGS.get(data[:2], "utf-8")
    text = data.decode(encoding)
    try:
        layout = _Layout(text)
        document = _yaml().load(layout.without_gaps()) or CommentedMap()
    except YAMLError:
        _refuse(path, "its layout is unusual.")
    before = {key: json.dumps(value) for key, value in document.items()}
    yield document
    changed = [key for key, value in document.items() if json.dumps(value) != before.get(key)]
    removed = before.keys() - document.keys()
    if not changed and not removed:
        return
    expected = Document(path.parent, path.name, layout.text().encode()).value or {}
    expected = {key: value for key, value in expected.items() if key not in removed}
    expected |= json.loads(json.dumps({key: document[key] for key in changed}))
    for key in removed:
        layout.put(str(key), "")
    for key in changed:
        entry = CommentedMap({key: document[key]})
        if key in document.ca.items:
            entry.ca.items[key] = document.ca.items[key]
        layout.put(str(key), spell(entry))
    _save(path, layout.text().encode(encoding), expected)


def inline(value: Any) -> Any:
    """Returns a JSON value that goes on one line, with quotes round all but plain words."""
    if isinstance(value, str):
        if re.fullmatch(r"[^\W\d][\w-]*", value):
            return value
        is_single = '"' in value and value.isprintable()
        return (SingleQuotedScalarString if is_single else DoubleQuotedScalarString)(value)
    if not isinstance(value, dict | list):
        return value
    nested = (
        CommentedMap({inline(key): inline(item) for key, item in value.items()})
        if isinstance(value, dict)
        else CommentedSeq(map(inline, value))
    )
    nested.fa.set_flow_style()
    return nested


def spell(mapping: dict[str, Any]) -> str:
    """Returns the lines that `editing` writes for these entries."""
    output = io.StringIO()
    _yaml().dump(mapping, output)
    return output.getvalue()


def flow(value: Any) -> str:
    """Returns the text of `inline(value)`."""
    return spell(inline([value])).strip()[1:-1]


class _Layout:
    """A file's text, cut into its top-level entries and the comments between them."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        if text.removeprefix("\ufeff") and not text.endswith("\n"):
            text += self._newline
        top = _yaml().compose(text)
        keys = [key for key, _ in top.value] if top and top.id == "mapping" else []
        self._margin = " " * top.start_mark.column if keys else ""
        starts = [key.start_mark.index - key.start_mark.column for key in keys]
        self._head = text[: starts[0]] if keys else text
        self._entries: dict[str, str] = {}
        self._gaps: dict[str, str] = {}
        for key, start, end in zip(keys, starts, [*starts[1:], len(text)], strict=False):
            lines = text[start:end].splitlines(keepends=True)
            gap = ""
            while lines and (lines[-1].isspace() or lines[-1].startswith(f"{self._margin}#")):
                gap = lines.pop() + gap
            self._entries[key.value], self._gaps[key.value] = "".join(lines), gap

    def without_gaps(self) -> str:
        """The library ties a comment to the value above it, and would drop or move the two."""
        return "".join(self._entries.values()).replace("\r\n", "\n")

    def put(self, key: str, lines: str) -> None:
        is_new_block = key not in self._entries and lines.count("\n") > 1
        apart = "\n" if is_new_block and (self._head or self._entries) else ""
        self._entries[key] = (apart + indent(lines, self._margin)).replace("\n", self._newline)

    def text(self) -> str:
        return self._head + "".join(
            lines + self._gaps.get(key, "") for key, lines in self._entries.items()
        )


def _save(path: Path, data: bytes, expected: dict[str, Any]) -> None:
    try:
        found = Document(path.parent, path.name, data).value or {}
    except AssayError as error:
        _refuse(path, str(error).partition(": ")[2])
    if json.dumps(found, sort_keys=True) != json.dumps(expected, sort_keys=True):
        _refuse(path, "another value would change.")
    file = path.resolve()
    with draft(file) as temporary:
        temporary.write_bytes(data)
        if file.exists():
            shutil.copymode(file, temporary)
        temporary.replace(file)


def _refuse(path: Path, problem: str) -> NoReturn:
    raise AssayError(
        f"{path} cannot be edited, and is as it was: {problem}\n"
        "Each top-level key must start a line, with no braces round them all and no `...` after."
    ) from None


class _Resolver(VersionedResolver):
    """Types unquoted values as `Document` does, so that text gets quotes where it needs them."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is ScalarNode and implicit[0] and value != "<<":
            return Tag(suffix=TAG + KINDS[type(plain_value(str(value)))])
        return super().resolve(kind, value, implicit)


class _Constructor(RoundTripConstructor):
    def plain(self, node: ScalarNode) -> Any:
        return plain_value(node.value)


class _Representer(RoundTripRepresenter):
    def plain(self, value: Any) -> Any:
        text = str(value) if isinstance(value, Ambiguous) else json.dumps(value)
        return self.represent_scalar(TAG + KINDS[type(value)], text)

    def text(self, value: str) -> Any:
        return self.represent_scalar(f"{TAG}str", value, None if value.isprintable() else '"')


_Representer.add_representer(str, _Representer.text)
for _kind in KINDS.keys() - {str}:
    _Constructor.add_constructor(TAG + KINDS[_kind], _Constructor.plain)
    _Representer.add_representer(_kind, _Representer.plain)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.Resolver = _Resolver
    yaml.Constructor = _Constructor
    yaml.Representer = _Representer
    yaml.preserve_quotes = True
    yaml.width = sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
