"""The pieces of text that is not data: its lines, by section and by kind."""

import re

from assay.cost.fields.marks import Marks, Piece, Slot
from assay.replies.compare.lines import HUNK
from assay.replies.trace.locate import PROSE

MOST_NAMES = 40  # of sections in a text, and of kinds of line in a section
LONGEST_TITLE = 40

LINE = re.compile(r"(?!\Z)([ \t]*+)([^\n]*+)(\n*+)")
# One `#` opens a comment as often as a section.
HEADING = re.compile(r"^(?:#{2,6}|\A#) +(.+)", re.MULTILINE)
KIND = re.compile(
    # An element of a page's snapshot, as in `- link "Home" [ref=e3]` or `uid=1_3 link "Home"`.
    r"""- '?(/?[a-z]{1,20})(?= ["\[]|:|\r?$)|uid=\w+ (\w{1,20})"""
    r"|\[([A-Z]{2,10})\]"  # a tag, as in `[FILE] a.txt`
    r"|(?=[\d\[A-Z][\d.A-Z]|time=)[^\n]{0,48}?\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
    r"|(?:[-*] )?\**([A-Za-z][A-Za-z_-]{1,20}(?: [A-Za-z]{1,15}){0,2})\**:\**\s"  # a label
)
PATCH = {"+": "added", "-": "removed", " ": "context", "": "context"}
PATCH_HEADER = re.compile(r"@@ |diff |index |\+\+\+ |--- ")


class Prose:
    """Marks the stretches of one text in order, since a section goes on past the data in it."""

    def __init__(self, marks: Marks, top: Slot) -> None:
        self._marks = marks
        self._top = self._section = marks.below(top, PROSE)

    def mark(self, text: str, start: int, is_fenced: bool) -> None:
        is_patch = "@@ " in text and HUNK.search(text) is not None
        position = 0
        if "# " in text and not is_fenced and not is_patch:
            for heading in HEADING.finditer(text):
                self._mark_lines(text[position : heading.start()], start + position, is_patch)
                title = " ".join(re.findall(r"[^\W\d]+", heading[1]))  # a count in it would vary
                self._section = self._named(self._top, title[:LONGEST_TITLE].rstrip())
                position = heading.start()
        self._mark_lines(text[position:], start + position, is_patch)

    def _mark_lines(self, text: str, start: int, is_patch: bool) -> None:
        lines: list[Piece] = LINE.findall(text)
        section = self._section
        owners = []
        for indent, line, _ in lines:
            if is_patch and PATCH_HEADER.match(indent + line):
                kind = "headers"
            elif is_patch and (indent or line)[:1] in PATCH:
                kind = PATCH[(indent or line)[:1]]
            else:
                found = KIND.match(line)
                kind = found[found.lastindex or 0] if found else ""
            place = section.below.get(kind) or self._named(section, kind) if kind else section
            place.values.append(line)
            owners.append(place)
        self._marks.add(start, lines, owners)

    def _named(self, place: Slot, name: str) -> Slot:
        if name and (name in place.below or len(place.below) < MOST_NAMES):
            return self._marks.below(place, name)
        return place
