"""YAML whose keys are names. Much prose is valid YAML, so validity alone says little."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from assay.replies.formats.common import DEEPEST, NAME, is_name, number_or_text

OPENING = re.compile(rf"(?:---\s+)?(?:- )*(?:&\w+\s+)?(['\"]?){NAME}\1:(?:\s|$)")
# How JSON escapes an emoji. YAML 1.2 reads JSON, but libyaml refuses these.
SURROGATE_PAIR = re.compile(r"(?<!\\)(?:\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})+", re.I)
WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}


class NotData(Exception):
    """Reading this as YAML would lose some of the text, or pass a limit."""


def read(text: str) -> Any:
    if not OPENING.match(text):
        return None
    try:
        unescaped = SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text)
        documents = _Builder(unescaped).documents()
    except (yaml.YAMLError, NotData, UnicodeError):
        return None
    if not all(map(_is_data, documents)):
        return None
    return documents[0] if len(documents) == 1 else documents


def _is_data(data: Any) -> bool:
    if isinstance(data, list):
        if not all(isinstance(row, dict | list) for row in data):
            return False
        # Bullets that each have a name of their own are the fields of one record.
        names = {name for row in data if isinstance(row, dict) for name in row}
        return len(names) < 2 or any(len(row) > 1 for row in data)
    if not isinstance(data, dict):
        return False
    if len(data) > 1:
        return True
    [(name, value)] = data.items() or [("", None)]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return name[:1].islower()  # otherwise a sentence that introduces bullets
    return isinstance(value, dict | list) or (name[:1].islower() and " " not in f"{name}{value}")


class _Builder:
    """Builds data from the parser's events, so that it can stop at a limit and guess no type."""

    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CBaseLoader)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0  # with aliases written out
        self._largest = 10 * len(text)
        self._unread_hashes = text.count("#")

    def documents(self) -> list[Any]:
        documents = [
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        if self._unread_hashes > 0:  # as in `title: Fix #12`, which is no comment
            raise NotData
        return documents

    def _node(self, event: Any, depth: int) -> Any:
        before = self._size
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise NotData
            data, size = self._anchors[event.anchor]
            self._grow(size)
            return data
        if event.tag or depth > DEEPEST:
            raise NotData
        self._grow(1)
        if isinstance(event, yaml.ScalarEvent):
            text = self._text(event)
            return text if event.style else WORDS.get(text, number_or_text(text))
        if isinstance(event, yaml.SequenceStartEvent):
            data = [self._node(item, depth + 1) for item in self._until_end()]
        else:
            data = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = data, self._size - before
        return data

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping = {}
        for key in self._until_end():
            name = self._text(key)
            if name in mapping or not (key.style or is_name(name)):
                raise NotData
            mapping[name] = self._node(next(self._events), depth + 1)
        return mapping

    def _text(self, event: Any) -> str:
        if not isinstance(event, yaml.ScalarEvent) or event.anchor:
            raise NotData
        self._unread_hashes -= event.value.count("#")
        self._grow(len(event.value))
        return str(event.value)

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > self._largest:
            raise NotData
