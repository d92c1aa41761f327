"""Cases from an `evaluation.xml`, the questions and answers of Anthropic's mcp-builder skill."""

import hashlib
import re
import unicodedata
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from assay.base.errors import AssayError
from assay.base.files import read_text
from assay.base.schema import Json
from assay.spec.document import MAX_DEPTH
from assay.spec.grading import Compare
from assay.spec.plans.templates import literal
from assay.spec.study import Study

PAIR = "qa_pair"
PARTS = ("question", "answer")
FACT = "answer"
SHAPE = f'{{"{FACT}": <the value that was asked for, alone, as a string>}}'
ESCAPE = "In text, write &amp; for & and &lt; for <."


def read_pairs(path: Path, name: str) -> list[tuple[int, Json]]:
    """Returns a case for each pair, after the number of its line."""
    return _Reader(name).read(read_text(path, name, "XML"))


def set_defaults(study: Study) -> None:
    """Asks for a bare value and compares it as text, unless the study says otherwise."""
    grading = study.grading
    grading.compare.setdefault(FACT, Compare(kind="text"))
    asks_for_more = grading.facts or grading.agree or grading.citations or grading.limitations
    if not study.shape and not asks_for_more:
        study.shape = SHAPE


def name_of(question: str) -> str:
    """Names a case after its question alone, so that other pairs can come, go and move."""
    text = " ".join(unicodedata.normalize("NFC", question).split())
    words = re.findall(r"[a-z0-9]+", text.lower())
    start = "-".join(words[:5])[:32].rstrip("-") or "question"
    return f"{start}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


class _Reader:
    def __init__(self, name: str) -> None:
        self._name = name
        self._open: list[str] = []  # the tags round the parser's place
        self._pair_line = 0
        self._parts: dict[str, list[str]] = {}  # of the open pair
        self._lines: dict[str, int] = {}  # by the case's name
        self._cases: list[tuple[int, Json]] = []
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._text
        # Entities can be declared only there, and they can name files or expand without end.
        self._parser.StartDoctypeDeclHandler = lambda *_: self._fail("remove the DOCTYPE.")

    def read(self, text: str) -> list[tuple[int, Json]]:
        try:
            self._parser.Parse(text, True)
        except expat.ExpatError as error:
            advice = ESCAPE if self._open and self._open[-1] in PARTS else "Check the tags here."
            self._fail(f"this is not XML: {expat.ErrorString(error.code)}. {advice}", error.lineno)
        if not self._cases:
            self._fail(f"there is no <{PAIR}>. Add one, with a <question> and an <answer>.", 1)
        return self._cases

    def _start(self, tag: str, _attributes: object) -> None:
        tag = tag.lower()
        parent = self._open[-1] if self._open else None
        if len(self._open) >= MAX_DEPTH:
            self._fail(f"tags nest more than {MAX_DEPTH} deep. Flatten them.")
        if parent in PARTS:
            self._fail(f"<{parent}> holds the tag <{tag}>. Close it first. {ESCAPE}")
        if tag == PAIR:
            if PAIR in self._open:
                self._fail(f"the <{PAIR}> on line {self._pair_line} is still open. Close it.")
            self._pair_line = self._parser.CurrentLineNumber
            self._parts = {}
        elif tag in PARTS:
            if parent != PAIR or tag in self._parts:
                self._fail(f"this <{tag}> has no <{PAIR}> of its own. Put it in one.")
            self._parts[tag] = []
        self._open.append(tag)

    def _text(self, text: str) -> None:
        if self._open[-1] in PARTS:
            self._parts[self._open[-1]].append(text)

    def _end(self, _tag: str) -> None:
        if self._open.pop() != PAIR:
            return
        line = self._pair_line
        question, answer = ("".join(self._parts.get(part, ())).strip() for part in PARTS)
        if not (question and answer):
            lacking = "answer" if question else "question"
            self._fail(f"this <{PAIR}> has no <{lacking}>, or an empty one. Fill it in.", line)
        name = name_of(question)
        if name in self._lines:
            self._fail(f"this repeats the question of line {self._lines[name]}. Remove one.", line)
        self._lines[name] = line
        case = {"name": name, "question": literal(question), "expect": {FACT: answer}}
        self._cases.append((line, case))

    def _fail(self, problem: str, line: int | None = None) -> NoReturn:
        raise AssayError(f"{self._name}:{line or self._parser.CurrentLineNumber}: {problem}")
