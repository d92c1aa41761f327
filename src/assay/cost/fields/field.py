"""What one path costs, and the sum over many replies."""

from dataclasses import dataclass, field
from functools import lru_cache

from assay.replies.paths import Steps, spell

ROW = 0
"""The step to any row of a list, or any entry of a map."""
ROOT = "(root)"
OTHER = "(other)"
MOST_PATHS = 2000


@dataclass(slots=True)
class Field:
    """The tokens of a path itself. Those of the paths below it are not among them."""

    steps: Steps
    tokens: int = 0
    keys: int = 0
    punctuation: int = 0
    indentation: int = 0
    """These three are parts of `tokens`. The rest is values."""
    values: list[str] = field(default_factory=list, repr=False, compare=False)
    """As the text spells them. A sum keeps none."""

    def add(self, other: "Field") -> None:
        self.tokens += other.tokens
        self.keys += other.keys
        self.punctuation += other.punctuation
        self.indentation += other.indentation


Fields = dict[str, Field]
"""By path. A path in parentheses, such as `(text)` or `(image)`, is no place in the data."""


@lru_cache(maxsize=8192)
def path_of(steps: Steps) -> str:
    # JSON can spell half an emoji in a key, which could not be written out.
    return spell(steps).encode(errors="replace").decode() or ROOT


def add_up(total: Fields, fields: Fields) -> None:
    """Adds a reply's fields to a total. Past `MOST_PATHS`, new paths count as `(other)`."""
    for path, one in fields.items():
        if path not in total:
            steps = one.steps
            if len(total) >= MOST_PATHS:
                path, steps = OTHER, (OTHER,)
            total.setdefault(path, Field(steps))
        total[path].add(one)
