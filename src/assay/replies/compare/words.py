"""Text as words: what one text says that another does not."""

import re
from collections import Counter
from collections.abc import Iterable

from assay.replies.canonical import canonical

TIME = (
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?!\d)"
)
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
NUMBER = r"(?:(?<![\w-])-)?\d++(?:\.\d++)*+(?:e[+-]\d++)?(?!\w)"
# Punctuation is layout, but these say something: a ticked box, a currency, a comparison, an emoji.
SIGN = r"\[ \]|[$%£¥€≤≥≠\u2600-\u27bf\U0001f300-\U0001faff]|(?<= )(?:[<>!=]=|[<>])(?= )"
PLAIN = r"(?!(?<=\\)n\b)\w+"  # but not the `\n` of a text that is quoted as in code
WORD = re.compile(rf"{TIME}|{UUID}|{NUMBER}|{PLAIN}|{SIGN}")
LABEL = re.compile(r"(?:^|[,;|(] ?)[ \t*#>-]{0,12}(\w{1,30}(?: \w{1,30}){0,2})\**[:=](?!//)", re.M)


def words(text: str) -> list[str]:
    """Splits a text into words. A time, a UUID and a signed number are one word each."""
    return [canonical(word) if "." in word else word for word in WORD.findall(text)]


def folded(text: str) -> list[str]:
    return [word.casefold() for word in words(text)]


def labels(text: str) -> Counter[str]:
    """Counts the words that stand before a colon, as `Title` does in `Title: x`."""
    return Counter(word for label in LABEL.findall(text) for word in folded(label))


def is_within(some: Iterable[str], others: Iterable[str]) -> bool:
    """Tells whether the first words are all among the second, in the same order."""
    rest = iter(others)
    return all(word in rest for word in some)


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def lines_apart(before: str, after: str) -> tuple[list[str], list[str]]:
    """Gives the lines that only the first text has, and those that only the second has."""
    old, new = lines_of(before), lines_of(after)
    return _without(old, new), _without(new, old)


def _without(lines: list[str], others: list[str]) -> list[str]:
    pool = Counter(others)
    return [line for line in lines if not take(pool, [line])]


def take(pool: Counter[str], wanted: list[str]) -> bool:
    """Takes the words out of the pool if it has them all, so that none is found twice."""
    for index, word in enumerate(wanted):
        if pool[word] <= 0:
            pool.update(wanted[:index])
            return False
        pool[word] -= 1
    return True
