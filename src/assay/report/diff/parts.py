"""The parts of the report, apart from how they are laid out."""

from collections.abc import Sequence
from dataclasses import dataclass

from assay.base.words import Line as Line
from assay.base.words import Quoted as Quoted


class Label(str):
    """The words that open a line, and say what kind of finding it is."""


Table = Sequence[Sequence[str]]  # the first row is the header, and the first column has names


@dataclass(frozen=True)
class Section:
    """Detail that needs no attention. Its title says enough for a reader who skips the rest."""

    title: str
    lines: Sequence[Line] = ()
    table: Table = ()


@dataclass(frozen=True)
class Report:
    headline: str
    compared: Line
    attention: Sequence[Line]
    """The gravest comes first."""
    advice: Line
    coverage: Line
    task: Table
    sections: Sequence[Section]


def cut(text: str, most: int) -> str:
    """Cuts from the middle, since an error's cause is often at its end."""
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-(most // 2) :]}"
