"""YAML and JSON files, read so that no value changes silently and every error has a line."""

import copy
import json
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import yaml
from pydantic import ValidationError

from assay.base.errors import AssayError, suggest
from assay.base.schema import Schema
from assay.spec.plans.templates import Place, strings

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 1_000_000  # with aliases expanded

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|0x[0-9a-fA-F]+|0o[0-7]+")
WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# JSON escapes a character past U+FFFF as two halves, which YAML refuses.
SURROGATES = re.compile(rb"\\\\|(\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2})", re.IGNORECASE)

Parsed = TypeVar("Parsed", bound=Schema)


class Ambiguous(str):
    """A number such as 1.10 or 007, whose spelling would be lost.

    A typed setting reads it as its own type. Where any type is allowed, it is refused.
    """


class Document:
    def __init__(self, root: Path, name: str, data: bytes | None = None) -> None:
        """Reads the file `name`, or `data` in its place."""
        self.name = name
        self._lines: dict[Place, int] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0
        self._has_ambiguous = False
        self._inherited: dict[str | int, Callable[[Place, str], str]] = {}
        if data is None:
            try:
                with (root / name).open("rb") as file:
                    data = file.read(MAX_BYTES + 1)
            except OSError as error:
                raise AssayError(f"{name}: {error.strerror}. Check the path.") from None
        if len(data) > MAX_BYTES:
            self.fail((), f"the file is over {MAX_BYTES >> 20} MiB. Split it.")
        if name.endswith(".json"):
            data = SURROGATES.sub(_joined, data)
        try:
            self.value = self._read(yaml.parse(data, yaml.CSafeLoader))
        except yaml.MarkedYAMLError as error:
            if found := re.search(rb"[:-]\xc2\xa0", data):
                line = data.count(b"\n", 0, found.start()) + 1
                raise AssayError(f"{name}:{line}: a no-break space. Type a plain one.") from None
            mark = error.problem_mark
            raise AssayError(
                f"{name}:{mark.line + 1 if mark else 1}: {error.problem}. Check the indentation "
                "(spaces, not tabs) and commas, and put quotes round text with ': ', '[]' or '{{'."
            ) from None
        except yaml.YAMLError:
            self.fail((), "this is not UTF-8 text. Save it as UTF-8.")

    def inherit(self, base: "Document") -> None:
        """Take the top-level keys that this file lacks. Their errors still name their own file."""
        if not isinstance(base.value, dict):
            base.fail((), "expected 'key: value' lines here.")
        self._inherited = dict.fromkeys(base.value.keys() - self.value.keys(), base._locate)
        self.value = base.value | self.value
        self._has_ambiguous |= base._has_ambiguous

    def graft(self, key: str, name: str, items: Collection[tuple[int, Any]]) -> None:
        """Take a list from another file, whose items each come with their line."""
        other = copy.copy(self)
        other.name = name
        other._inherited = {}
        other._lines = {}
        for index, (line, item) in enumerate(items):
            other._note_line((key, index), item, line)
        self._inherited[key] = other._locate
        self.value[key] = [item for _, item in items]

    def graft_entries(self, key: str, other: "Document", items: dict[str, Any]) -> None:
        """Take a list whose items stand for the top-level entries of another document."""
        names = list(items)

        def locate(place: Place, problem: str) -> str:
            within = (names[int(place[1])], *place[2:]) if place[1:] else ()
            return other._locate(within, problem)

        self._inherited[key] = locate
        self.value[key] = list(items.values())

    def _note_line(self, place: Place, value: Any, line: int) -> None:
        """Puts a value, and all that it holds, on one line."""
        self._lines[place] = line
        if len(place) > MAX_DEPTH:
            self.fail(place[:3], f"values nest more than {MAX_DEPTH} deep. Flatten them.")
        if isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                self._note_line((*place, key), item, line)

    def fail(self, place: Place, problem: str) -> NoReturn:
        raise AssayError(self._locate(place, problem))

    def parse(self, schema: type[Parsed]) -> Parsed:
        try:
            parsed = schema.model_validate({} if self.value is None else self.value)
        except ValidationError as error:
            raise AssayError("\n".join(self._explain(schema, error))) from None
        if not self._has_ambiguous:
            return parsed
        for place, text in strings(parsed.model_dump()):
            if isinstance(text, Ambiguous):
                self.fail(
                    place,
                    f'{text} could be text or a number. Write "{text}" for the text, '
                    "or the number in its shortest decimal form.",
                )
        return parsed

    def _locate(self, place: Place, problem: str) -> str:
        if place and place[0] in self._inherited:
            return self._inherited[place[0]](place, problem)
        found: Place = ()
        for key in place:  # a validation error's place also holds names that the file lacks
            if (*found, key) in self._lines or (not found and (key, 0) in self._lines):
                found = (*found, key)
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in found)
        where = f"{path.lstrip('.')}: " if path else ""
        return f"{self.name}:{self._lines.get(found, 1)}: {where}{problem}"

    def _explain(self, schema: type[Schema], error: ValidationError) -> Iterator[str]:
        problems = error.errors()
        # A misspelt key also shows as a missing one: say it once.
        unknown_keys = [problem for problem in problems if problem["type"] == "extra_forbidden"]
        for problem in (unknown_keys or problems)[:10]:
            place = problem["loc"]
            message = problem["msg"].removeprefix("Value error, ")
            match problem["type"]:
                case "extra_forbidden":
                    message = f"unknown key. {suggest(str(place[-1]), schema.keys_at(place[:-1]))}"
                case "missing":
                    message = f"'{place[-1]}' is missing. Add it."
                case "model_type" | "dict_type":
                    message = "expected 'key: value' lines here."
                case "too_short" if not problem["input"]:
                    message = "there is nothing here. Add an entry."
                case "string_type":
                    message = "expected text. Put the value in quotes."
            yield self._locate(place, message)

    def _read(self, events: Iterator[yaml.Event]) -> Any:
        values = [
            self._value(next(events), events, ())
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        values = [value for value in values if value is not None]
        if len(values) > 1:
            self.fail((), "the file holds several documents. Remove the '---' between them.")
        return values[0] if values else None

    def _value(self, event: Any, events: Iterator[Any], place: Place) -> Any:
        self._lines.setdefault(place, _line(event))
        before = self._count
        self._count += 1
        if len(place) > MAX_DEPTH:
            self.fail(place[:3], f"values nest more than {MAX_DEPTH} deep. Flatten them.")
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self.fail(place, f"*{event.anchor} names no anchor above. Quote it if it is text.")
            value, size = self._anchors[event.anchor]
            self._count += size
        elif event.tag and not event.tag.endswith(":str"):
            self.fail(place, f"the tag {event.tag} is not supported. Quote it if it is text.")
        elif isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else plain_value(event.value)
            self._has_ambiguous |= isinstance(value, Ambiguous)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                value.append(self._value(item, events, (*place, len(value))))
        else:
            value = self._mapping(events, place)
        if self._count > MAX_VALUES:
            self.fail(place, f"the file expands to over {MAX_VALUES:,} values. Split it.")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _mapping(self, events: Iterator[Any], place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: Any = []
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                self.fail(place, "a value that starts with '{{' needs quotes round it.")
            here = (*place, key.value)
            first = self._lines.get(here)
            self._lines[here] = _line(key)
            if first:
                self.fail(here, f"repeats the key on line {first}. Remove one of them.")
            value = self._value(next(events), events, here)
            if key.value == "<<" and not key.style:
                merged = value
            else:
                mapping[key.value] = value
        if not isinstance(merged, list):
            merged = [merged]
        for defaults in merged:
            if not isinstance(defaults, dict):
                self.fail((*place, "<<"), "only a mapping can be merged.")
            mapping = defaults | mapping
        return mapping


def _joined(escape: re.Match[bytes]) -> bytes:
    return str(json.loads(b'"%s"' % escape[1])).encode() if escape[1] else escape[0]


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def plain_value(text: str) -> Any:
    """Reads an unquoted value. `no`, `on` and dates are text, as in YAML 1.2."""
    if text.lower() in WORDS:
        return WORDS[text.lower()]
    if not NUMBER.fullmatch(text):
        return text
    try:
        number = json.loads(text)
    except ValueError:
        return Ambiguous(text)
    return number if str(number) == text else Ambiguous(text)
