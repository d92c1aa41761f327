"""Which fields had a value that came back in a later argument, or in the answer.

A short value comes back by chance as often as not. So a small number counts only from one id to
another or beside its field's name, as does an everyday word, and `true` never counts.
"""

import re
import string
from collections import defaultdict
from itertools import compress

from assay.base.schema import Json
from assay.cost.fields.field import ROW, Field, Fields
from assay.cost.fields.in_json import unquoted
from assay.replies.paths import leaves
from assay.replies.trace.traces import (
    PLAIN_WORDS,
    SMALL_NUMBER,
    THOUSANDS,
    TOKEN,
    folded,
    ids_in,
    is_id_name,
    occurs,
    text_of,
    words_of,
)

# States and types, which any answer may have as words of its own.
EVERYDAY = re.compile(
    r"open|closed|new|done|active|pending|none|yes|all|any|default|other|unknown|success|error"
    r"|failed|high|medium|low|normal|public|private|main|user|file|text|item|issue|page|the|and"
)
YEAR = re.compile(r"(?:19|20)\d\d")
DATE_IN_TIME = re.compile(r"(?<=-\d\d)t(?=\d\d:)")
SIGNS_TO_SPACES = str.maketrans(dict.fromkeys(string.punctuation + "\u2018\u2019\u201c\u201d", " "))
NEAR = 3  # words between a value and its field's name


class Later:
    """What came after a reply. Fill it while walking from a question's answer back to its start."""

    def __init__(self, question: str = "") -> None:
        """A value that the question gave did not have to come from a reply."""
        self._question = _plain(question)
        self._answers: set[str] = set()
        self._texts: set[str] = set()
        self._tokens: set[str] = set()  # a quicker way to find most that is in the texts
        self._texts_with: dict[str, list[str]] = {}  # by word
        self._ids: dict[str, set[str]] = defaultdict(set)  # by their longest word
        self._small_ids: set[str] = set()
        self._near: dict[str, set[str]] = defaultdict(set)

    def add_answer(self, answer: str) -> None:
        said = _plain(THOUSANDS.sub("", answer))
        self._answers.add(said)
        self._add(said)
        self._small_ids.update(re.findall(r"#(\d{1,3})\b", said))
        words = TOKEN.findall(said)
        for index, word in enumerate(words):
            if _is_short(word):
                near = words[max(0, index - NEAR) : index + NEAR + 1]
                self._near[word].update(words_of(" ".join(near)))

    def add_arguments(self, args: Json) -> None:
        for steps, value in leaves(args):
            if text := _plain(text_of(value)):
                self._add(text)
                if SMALL_NUMBER.fullmatch(text) and is_id_name(_name(steps)):
                    self._small_ids.add(text)

    def _add(self, text: str) -> None:
        if text in self._texts:
            return
        self._texts.add(text)
        self._tokens.update(TOKEN.findall(text))
        for word in set(_words(text)):
            self._texts_with.setdefault(word, []).append(text)
        for id in ids_in(text):
            if not YEAR.fullmatch(id) and not occurs(id, self._question):
                self._ids[max(_words(id), key=len, default="")].add(id)

    def used(self, fields: Fields) -> set[str]:
        """Returns the paths that had a value which came back, or an id within a value."""
        used = set()
        whole: set[str] = set()
        within: dict[str, tuple[str, set[str]]] = {}
        for path, one in fields.items():
            text = _joined(one.values)
            spaced = text.translate(SIGNS_TO_SPACES)
            shared = self._texts_with.keys() & spaced.replace("\0", " ").split()
            if not shared:
                continue
            has_all_words = map(shared.issuperset, map(str.split, spaced.split("\0")))
            values = set(map(str.strip, compress(text.split("\0"), has_all_words)))
            whole |= values
            if any(self._came_back(value, one) for value in values):
                used.add(path)
            else:
                within[path] = text, shared
        # An id that is a field of its own was not taken from the link that also has it.
        for path, (text, shared) in within.items():
            ids = {id for word in self._ids.keys() & shared for id in self._ids[word]} - whole
            if not ids:
                continue
            dates_apart = DATE_IN_TIME.sub(" ", text)
            if any(occurs(id, dates_apart) for id in ids):
                used.add(path)
        return used

    def _came_back(self, value: str, one: Field) -> bool:
        if not text_of(value) or not _words(value) or occurs(value, self._question):
            return False
        if _is_short(value):
            name = _name(one.steps)
            if value in self._small_ids and is_id_name(name):
                return True
            if value not in self._near:
                return False
            is_total_or_id = ROW not in one.steps or is_id_name(name)
            if is_total_or_id and len(value) > 1 and value.isdigit():
                return True
            return not self._near[value].isdisjoint(words_of(name))
        # Only the texts with its rarest word are searched, as a long session has thousands.
        texts = min((self._texts_with.get(word, []) for word in _words(value)), key=len)
        if PLAIN_WORDS.fullmatch(value):
            answers = self._answers.intersection(texts)
            return value in self._texts or any(occurs(value, answer) for answer in answers)
        return value in self._tokens or any(occurs(value, text) for text in texts)


def _is_short(value: str) -> bool:
    return len(value) < 3 or bool(SMALL_NUMBER.fullmatch(value) or EVERYDAY.fullmatch(value))


def _name(steps: tuple[str | int, ...]) -> str:
    return next((step for step in reversed(steps) if isinstance(step, str)), "")


def _plain(text: str) -> str:
    return folded(text.replace('"', ""))


def _words(text: str) -> list[str]:
    return text.translate(SIGNS_TO_SPACES).split()


def _joined(values: list[str]) -> str:
    """Spells all the values of a field plainly in one go, with a NUL after each."""
    distinct = set(values)
    text = "\0".join(distinct)
    if "\\" in text:
        text = "\0".join(map(unquoted, distinct))
    return _plain(text + "\0").replace(".0\0", "\0")
