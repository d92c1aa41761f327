"""A text as lines, each with its words apart from its decoration."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from assay.replies.formats.common import COLOUR

FENCE = re.compile(r"(?:`{3,}|~{3,})[\w+-]*")
RULE = re.compile(r"([-=*_\u2500\u2501\u2550])\1{2,}")
HEADING = re.compile(r"(#{1,6}) +")
BULLET = re.compile(r"([-*\u2022]|(\d{1,4})[.)]) +")
LABEL = re.compile(r"([^\W\d][\w -]{0,40}): \S")
CODE = re.compile(r"\w\(|\S = \S|[;{}]\s*$|^#!|^\w+=|^\t")
HUNK = re.compile(r"^@@ ", re.MULTILINE)
SPANS = {
    "bold": re.compile(r"(?<![\w*/])\*\*(?=[^\s*/])([^*]{1,400}?)(?<=\S)\*\*(?![\w*/])"),
    "italic": re.compile(r"(?<![^\s(])([*_])(?=[^\W_])([^*_]{1,400}?)(?<=[\w.!?])\1(?![^\s.,;:)])"),
    "code": re.compile(r"`([^`]{1,400})`"),
}
COLUMN = re.compile(r"(?<=\S) {2,}(?=\S)")
GAP = "gap"


@dataclass(frozen=True)
class Line:
    text: str
    """Without its decoration."""
    indent: int
    marks: frozenset[str]
    """Its decoration. That may come or go, but says something once it picks out other lines."""
    source: str

    @property
    def indented(self) -> str:
        return " " * self.indent + self.source

    @property
    def is_heading(self) -> bool:
        return any(mark.startswith("heading") for mark in self.marks)

    @property
    def is_marked(self) -> bool:
        return self.is_heading or "bullet" in self.marks

    @property
    def is_sentence(self) -> bool:
        return self.text.rstrip(")]").endswith((".", "!", "?", ":")) and " " in self.text

    @property
    def form(self) -> tuple[str, int, bool]:
        """What rows of one list have in common."""
        return re.sub(r"\w[\w ]*", "w", self.text), self.indent, self.is_marked

    @property
    def label(self) -> str | None:
        """The name of the field that it gives, as in `State: open`."""
        label = None if self.is_heading else LABEL.match(self.text)
        return re.sub(r"\d+", "", label[1].casefold()) if label else None


def is_code(text: str) -> bool:
    """Tells whether a text may be a patch or a file. A wrong guess only costs a review."""
    lines = [line for line in text.splitlines() if line.strip()]
    return bool(HUNK.search(text)) or sum(map(bool, map(CODE.search, lines))) > len(lines) / 3


def lines_of(text: str, verbatim: bool = False) -> list[Line]:
    """In code and in a fenced block, what would be decoration elsewhere is content."""
    is_fenced = is_apart = False
    lines: list[Line] = []
    numbers: dict[int, int] = {}  # the last of each numbered list, by its indent
    keeps_spacing = _has_empty_cells(COLOUR.sub("", text))
    for coloured in text.strip("\r\n").split("\n"):
        marks, source = set(COLOUR.findall(coloured)), COLOUR.sub("", coloured)
        body = source.strip()
        if FENCE.fullmatch(body):
            is_fenced = not is_fenced
        elif verbatim or is_fenced:
            lines.append(Line(source, 0, frozenset(marks), source if body else "(a blank line)"))
        elif not body or RULE.fullmatch(body):
            is_apart = bool(lines)
        else:
            indent = len(source) - len(source.lstrip())
            words = _undecorated(body, marks, indent, numbers)
            words = words if keeps_spacing else COLUMN.sub(" ", words)
            # One space is too little to nest, and a line of signs points at a column.
            if (indent == 1 and "bullet" not in marks) or not any(map(str.isalnum, words)):
                words, body, indent = " " * indent + words, " " * indent + body, 0
            lines.append(Line(words, indent, frozenset(marks | {GAP} if is_apart else marks), body))
            is_apart = False
    return list(_with_telling_bullets(lines))


def _undecorated(body: str, marks: set[str], indent: int, numbers: dict[int, int]) -> str:
    if heading := HEADING.match(body):
        marks.add(f"heading {len(heading[1])}")
        body = body[heading.end() :]
    bullet = BULLET.match(body)
    # Numbers that do not count up from one are ids, or those of lines.
    if bullet and (not bullet[2] or int(bullet[2]) in (1, numbers.get(indent, 0) + 1)):
        numbers[indent] = int(bullet[2] or 0)
        marks.add("bullet")
        body = body[bullet.end() :]
    for name, span in SPANS.items():
        body, count = span.subn(lambda found: found[found.re.groups], body)
        marks |= {name} if count else set()
    return body


def _has_empty_cells(text: str) -> bool:
    """Tells whether lines are set in columns, and only its place says which a value is in."""
    rows = (line for line in text.split("\n") if "   " in line.strip())
    return len({len(COLUMN.findall(row)) for row in rows}) > 1


def _with_telling_bullets(lines: list[Line]) -> Iterator[Line]:
    """Keeps the bullets of a list that has several kinds, of which each then means something."""
    for _, run in groupby(lines, key=lambda line: ("bullet" in line.marks, line.indent)):
        items = list(run)
        kinds = {line.source[0] for line in items if "bullet" in line.marks} & set("-*\u2022")
        for line in items:
            yield replace(line, text=f"{line.source[0]} {line.text}") if len(kinds) > 1 else line


def flowed(lines: list[Line]) -> list[Line]:
    """Joins each paragraph of sentences into one line, since it may be wrapped anywhere."""
    paragraphs: list[list[Line]] = []
    for line in lines:
        last = paragraphs[-1][-1] if paragraphs else None
        if last and not (GAP in line.marks or line.is_marked or last.is_marked or line.indent):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    joined = []
    for first, *rest in paragraphs:
        if rest and rest[-1].text.endswith((".", "!", "?")):
            text = " ".join(line.text for line in (first, *rest))
            joined.append(Line(text, first.indent, first.marks & {GAP}, text))
        else:
            joined += [first, *rest]
    return joined


def redecorated(kept: list[tuple[Line, Line]]) -> list[tuple[Line, Line]]:
    """Returns the lines that are at another depth, or that a mark now picks out or passes by."""
    old, new = [one for one, _ in kept], [other for _, other in kept]
    depths = zip(_depths(old), _depths(new), strict=True)
    odd = {index for index, (was, now) in enumerate(depths) if was != now}
    before, after = _marked(old), _marked(new)
    for mark in before.keys() & after.keys():
        lost, gained = before[mark] - after[mark], after[mark] - before[mark]
        if mark != GAP or (lost - {0} and gained - {0}):
            odd |= lost | gained
    for mark in before.keys() - after.keys():
        odd |= set() if COLOUR.match(mark) else _told_apart(before[mark], mark, new)
    for mark in after.keys() - before.keys():
        odd |= _told_apart(after[mark], mark, old) if mark.startswith("heading") else set()
    return [kept[index] for index in sorted(odd)]


def _told_apart(marked: set[int], mark: str, bare: list[Line]) -> set[int]:
    """Returns the lines that nothing but this mark set apart from like lines beside them."""
    like = [
        (index - 1, index)
        for index, (one, other) in enumerate(pairwise(bare), 1)
        if (one.form, one.marks - {GAP}) == (other.form, other.marks)
        and not (one.is_sentence or one.label)
    ]
    if mark == GAP:
        groups = {below for _, below in like}
        return groups & marked if groups - marked else set()
    return {index for pair in like if len(marked & set(pair)) == 1 for index in marked & set(pair)}


def _marked(lines: list[Line]) -> dict[str, set[int]]:
    """Headings count by their rank, so that all may go a level up or down."""
    levels = sorted({mark for line in lines for mark in line.marks if mark.startswith("heading")})
    marked = defaultdict(set)
    for index, line in enumerate(lines):
        for mark in line.marks:
            marked[f"heading {levels.index(mark)}" if mark in levels else mark].add(index)
    return marked


def _depths(lines: list[Line]) -> Iterator[int]:
    indents: list[int] = []
    for line in lines:
        while indents and indents[-1] >= line.indent:
            indents.pop()
        yield len(indents)
        indents.append(line.indent)
