"""What a tool takes, and the values that its own schema offers."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assay.base.schema import Json
from assay.engine.diff.drafting.meaning import (
    IDS,
    LIKELY,
    POSSIBLE,
    Meaning,
    meaning_of,
    subject_of,
    words_of,
)
from assay.judge.changes.catalog.schemas.graph import Node, linked
from assay.judge.changes.catalog.schemas.validation import refuses
from assay.replies.arguments import Argument, arguments_of, mapping
from assay.replies.paths import Steps
from assay.replies.trace.likeness import pieces

QUOTED = re.compile(r"""(?<!\w)(['"`])(\S(?:.{0,78}?\S)??)\1(?!\w)""")
INSTANCE = re.compile(r"(?i)\b(?:e\.g\.|for example|example:|such as)[,:]? +([\w*][\w*./-]*\w)")
# Far enough apart for any test data to lie between them.
EARLY, LATE = "2000-01-01T00:00:00Z", "2100-01-01T00:00:00Z"
ENDS = {"end", "until", "to", "before", "max"}
WILDCARDS = ("*", "**/*", ".*")


@dataclass(frozen=True, eq=False)
class Want:
    """One value that a call can be given."""

    tool: Json
    steps: Steps
    """Where it goes in the arguments."""
    argument: Argument
    is_required: bool

    @property
    def name(self) -> str:
        return next(step for step in reversed(self.steps) if isinstance(step, str))

    @property
    def types(self) -> set[str]:
        return self.argument.types or set()

    @property
    def description(self) -> str:
        named = mapping(mapping(self.tool.get("inputSchema")).get("properties")).get(self.name)
        return str(self.argument.setting("description") or mapping(named).get("description") or "")

    @cached_property
    def meaning(self) -> Meaning:
        described = self.description or str(self.tool.get("description") or "")
        subject = subject_of(str(self.tool.get("name")))
        return meaning_of(self.name, subject, words_of(described[:300]))

    @cached_property
    def _schema(self) -> Node:
        return linked({"anyOf": self.argument.options})

    def typed(self, value: Any) -> Any:
        """Returns the value in a type that the schema takes, or None."""
        forms = [value]
        if isinstance(value, str):
            with suppress(ValueError, RecursionError):
                forms.append(json.loads(value, parse_constant=str))
        elif not isinstance(value, dict | list):
            forms.append(json.dumps(value))
        if "array" in self.types:
            forms += [[form] for form in forms]
        return next((form for form in forms if not refuses(self._schema, form)), None)

    def offers(self) -> Iterator[tuple[int, Any]]:
        """Yields each value with its fit. No id or address is made up: it could be anyone's."""
        setting, meaning = self.argument.setting, self.meaning
        whole = _examples(mapping(self.tool.get("inputSchema")))
        given = [each[self.name] for each in whole if self.name in mapping(each)]
        given += [each for option in self.argument.options for each in _examples(option)]
        # The example of an id is seldom in the test data, so one from a reply goes first.
        yield from ((LIKELY + 1 if meaning.role else 10, each) for each in given)
        if self.argument.choices is not None:
            yield from ((9, each) for each in self.argument.choices)
            return
        quoted = [found[2] for found in QUOTED.finditer(self.description)]
        for each in (*quoted, *INSTANCE.findall(self.description)):
            if "://" not in each and meaning.role not in IDS:
                yield POSSIBLE + 2, each
        if setting("format") in ("date", "date-time") or {"date", "time"} & set(meaning.name):
            moment = LATE if ENDS.intersection(meaning.name) else EARLY
            is_time = setting("format") == "date-time" or "time" in meaning.name
            yield LIKELY, moment if is_time else moment[:10]
        if meaning.is_free_text:
            is_pattern = {"pattern", "glob"}.intersection(pieces((self.name,)))
            yield from ((10 if is_pattern else POSSIBLE, each) for each in WILDCARDS)
        elif not meaning.role:
            least = [1, setting("minimum"), setting("maximum")]
            plain: Json = {"boolean": [False], "object": [{}], "integer": least}
            yield from ((LIKELY, it) for kind in plain if kind in self.types for it in plain[kind])


def wants_of(tool: Json, given: Mapping[str, Any]) -> list[Want]:
    """A list is given one item, and an object what it requires, unless its whole is known."""
    arguments = arguments_of(tool)

    def within(path: str, steps: Steps, is_required: bool) -> Iterator[Want]:
        want = Want(tool, steps, arguments[path], is_required)
        inner = [name for name, each in arguments.items() if each.parent == path and each.required]
        is_known = want.name in given or any(map(_examples, want.argument.options))
        if is_known or want.types & {"string", "integer"}:
            yield want
        elif f"{path}[]" in arguments:
            yield from within(f"{path}[]", (*steps, 0), is_required)
        elif inner and is_required:
            for name in inner:
                yield from within(name, (*steps, name.removeprefix(f"{path}.")), is_required)
        else:
            yield want

    top = {name: each for name, each in arguments.items() if not each.parent and name != "[]"}
    return [want for name, each in top.items() for want in within(name, (name,), each.required)]


def nested(values: Mapping[Want, Any]) -> Json:
    """Returns the arguments of a call."""

    def put(into: Any, steps: Steps, value: Any) -> Any:
        if not steps:
            return value
        if isinstance(steps[0], int):
            return [put(into and into[0], steps[1:], value)]
        return mapping(into) | {steps[0]: put(mapping(into).get(steps[0]), steps[1:], value)}

    args: Json = {}
    for want, value in values.items():
        args = put(args, want.steps, value)
    return args


def _examples(schema: Json) -> list[Any]:
    listed = schema.get("examples")
    single = [schema[key] for key in ("example", "default", "const") if schema.get(key) is not None]
    return [*(listed if isinstance(listed, list) else []), *single]
