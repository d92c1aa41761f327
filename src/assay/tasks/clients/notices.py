"""What a client says in place of a long reply, or where it cut one.

People redact and shorten a transcript before they share it, so a notice is known by its opening
alone. The size and the path are taken if they are still there.
"""

import re
from dataclasses import dataclass

REPLACED = re.compile(
    r"\s*(?:<persisted-output>"
    r"|Error: result \((?:[\d,]+ characters|[^)\n]*\) exceeds maximum)"
    r"|(?:Error: )?MCP tool \S+ response \([^)\n]*\) exceeds maximum)"
)
GEMINI_CLIP = re.compile(r"Output too large\. Showing ")
WHOLE_SIZE = re.compile(r"\((\d[\d,]{0,15}(?:\.\d+)?) ?(characters|tokens|KB|MB)\b")
LEFT_OUT = re.compile(
    r"(?:\.\.\. \[|…)(\d[\d,]{0,15}) (characters|chars|tokens) (?:truncated|omitted)(?:\] \.\.\.|…)"
)
PATH = re.compile(r"(?:saved to:?|For full output see:) ([^\n\"]+)")
OPENING = 2000  # characters. What follows is the server's own text.
FILE_NAME = re.compile(r"[/\\]([\w-]+\.\w+)$")
CHARACTERS = {"characters": 1, "tokens": 4, "KB": 2**10, "MB": 2**20}  # as the clients reckon


@dataclass(frozen=True)
class Size:
    count: float
    unit: str
    is_exact: bool = True

    @property
    def characters(self) -> int:
        return round(self.count * CHARACTERS[self.unit])

    def __str__(self) -> str:
        count = f"{self.count:,.1f}".removesuffix(".0")
        return f"{'about ' * (not self.is_exact)}{count} {self.unit}"


@dataclass(frozen=True)
class Notice:
    size: Size | None
    """That of the whole reply."""
    saved_to: str
    """As much of the path as is left."""

    @property
    def file_name(self) -> str | None:
        found = FILE_NAME.search(self.saved_to)
        return found[1] if found else None


def notice_in(shown: str) -> Notice:
    """Reads the text that a model got for a reply which its client replaced or clipped."""
    if REPLACED.match(shown):
        opening = shown[:OPENING].partition("\nPreview")[0]
        stated = WHOLE_SIZE.search(opening)
        size = Size(float(stated[1].replace(",", "")), stated[2]) if stated else None
        return Notice(size, _path_in(opening))
    return Notice(_size_before_cut(shown), _path_in(shown) if GEMINI_CLIP.match(shown) else "")


def _path_in(text: str) -> str:
    found = PATH.search(text[:OPENING])
    return found[1].rstrip(" .…\r") if found else ""


def _size_before_cut(shown: str) -> Size | None:
    cut = LEFT_OUT.search(shown)
    if not cut:
        return None
    unit = "tokens" if cut[2] == "tokens" else "characters"
    kept = (len(shown) - len(cut[0])) // CHARACTERS[unit]
    return Size(int(cut[1].replace(",", "")) + kept, unit, is_exact=False)
