"""Whether a value is like those of the baseline's repeats, in shape and in range."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from assay.replies.difference import common_start

CLOCK = r"\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?"
TIME = rf"(?:\d{{4}}-\d\d-\d\d[T ])?{CLOCK}(?:Z|[+-]\d\d:?\d\d)?(?!\d)"
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
WORD = re.compile(rf"(?:{TIME}|\S)+")
TOKEN = re.compile(rf"{TIME}|{UUID}|(?:(?<!\w)-)?\d+\.\d+(?:e-?\d+)?[^\W_]*|(?<!\w)-\d+|[^\W_]+|.")
QUANTITY = re.compile(r"(\D*?)(-?\d{1,40}(?:\.(\d{1,40}))?(?:e-?\d\d?)?)(\D*)")
BASE64 = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w+/=-]{16,}")
CLASSES = [re.compile(each) for each in ("[0-9a-f]", "[g-z]", "[A-F]", "[G-Z]", "[^0-9A-Za-z]")]

# Three repeats show little of a spread, so these are many times it.
WHOLE_SIDE = 10  # how far all the candidate's values may lie from the baseline's, in spreads
ONE_VALUE = 300  # and how far one of them may
FARTHEST = math.log(100)  # however wide the spread, all of them are not a hundred times off
MANY_VALUES = 1000  # with as many to choose from, three repeats do not agree by chance
FEWEST_REPEATS = 3
ID_LENGTH = 8


@dataclass(frozen=True)
class Observation:
    """What one of the candidate's repeats has in a place that varies."""

    place: object
    """Observations of one place share this very object."""
    seen: tuple[str, ...]
    """The baseline's different values."""
    value: str


def has_shape(value: str, seen: Sequence[str]) -> bool:
    """Tells whether all that is steady is there, and each part that varies is of the same kind."""
    return value in seen or _places(value, seen) is not None


def is_in_range(values: Sequence[str], seen: Sequence[str]) -> bool:
    """Takes the value of each of the candidate's different repeats, which all have the shape."""
    places: dict[tuple[str, ...], list[str]] = {}
    for value in values:
        for old, new in _places(value, seen) or []:
            places.setdefault(old, []).append(new)
    return all(_is_near(old, new) and not _is_frozen(old, new) for old, new in places.items())


def is_id(value: str) -> bool:
    """Tells whether two such values would hardly agree by chance, as times and measures may."""
    return len(value) >= ID_LENGTH and not (re.search(TIME, value) or QUANTITY.fullmatch(value))


def _places(value: str, seen: Sequence[str]) -> list[tuple[tuple[str, ...], str]] | None:
    """Returns each part that varies, with what the baseline has there. None if the shape is off."""
    olds, new = [WORD.findall(each) for each in seen], WORD.findall(value)
    if len({len(old) for old in olds}) > 1:
        return [] if _is_such_a_text(new, olds) else None
    if len(new) != len(olds[0]):
        return None
    places = [
        place for word, *others in zip(new, *olds, strict=True) for place in _parts(word, others)
    ]
    fits = (new in old or (len(set(old)) > 1 and _fits(new, old)) for old, new in places)
    return [(old, new) for old, new in places if len(set(old)) > 1] if all(fits) else None


def _is_such_a_text(words: list[str], others: list[list[str]]) -> bool:
    steady = Counter(others[0])
    for other in others:
        steady &= Counter(other)
    lengths = [len(other) for other in others]
    return not steady - Counter(words) and min(lengths) / 2 <= len(words) <= 2 * max(lengths)


def _parts(word: str, others: list[str]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Splits words into tokens or, where a random id holds punctuation, into start, id and end."""
    rows = [TOKEN.findall(each) for each in (word, *others)]
    start = common_start(rows[1:])
    end = common_start([row[start:][::-1] for row in rows[1:]])
    cuts = [(row[:start], row[start : len(row) - end], row[len(row) - end :]) for row in rows]
    is_opaque = all(BASE64.fullmatch("".join(cut[1])) for cut in cuts[1:])
    if is_opaque or len({len(row) for row in rows}) > 1:
        rows = [list(map("".join, cut)) for cut in cuts]
    return ((tuple(old), new) for new, *old in zip(*rows, strict=True))


def _fits(token: str, seen: tuple[str, ...]) -> bool:
    if all(re.fullmatch(TIME, each) for each in seen):
        return bool(re.fullmatch(TIME, token)) and _form(token) in map(_form, seen)
    if all(re.fullmatch(UUID, each) for each in seen):
        return re.fullmatch(UUID, token) is not None
    if (unit := _unit(seen)) and unit == _unit([token]):
        return True
    return _is_such_an_id(token, seen)


def _form(time: str) -> str:
    """Keeps the zone, and which parts there are. Many programs leave out a fraction of zero."""
    moment, *zone = re.split(r"(Z|[+-]\d\d:?\d\d)$", re.sub(r"\.\d+", "", time))
    return re.sub(r"\d", "0", moment) + "".join(zone)


def _unit(tokens: Sequence[str]) -> tuple[str, str] | None:
    """Returns what stands before and after the number, if the tokens are all one quantity."""
    units = {found and (found[1], found[4]) for found in map(QUANTITY.fullmatch, tokens)}
    return units.pop() if len(units) == 1 else None


def _is_such_an_id(token: str, seen: tuple[str, ...]) -> bool:
    lengths = [len(each) for each in seen]
    letters = "".join(seen)
    if letters.lstrip("-").replace(".", "").isdigit() and min(lengths) < ID_LENGTH:
        return False
    if letters.isalpha() and (min(lengths) < ID_LENGTH or min(lengths) < max(lengths)):
        return False  # words, of which another may mean the opposite
    slack = max(1, min(lengths) // 8)
    if not min(lengths) - slack <= len(token) <= max(lengths) + slack:
        return False
    if len(token) >= 2 * ID_LENGTH and len(set(token)) < min(len(set(each)) for each in seen) / 3:
        return False
    # A few short ids may all lack a kind of letter by chance, and any may lack its rare signs.
    known = [each for each in CLASSES if each.search(letters)]
    rest = [letter for letter in token if not any(each.match(letter) for each in known)]
    return len(rest) <= len(token) / (8 if len(letters) >= 3 * ID_LENGTH else 2) + 1


def _is_near(seen: tuple[str, ...], values: list[str]) -> bool:
    step = _step([*seen, *values])
    if step is None:
        return True
    old, new = ([_position(token, step) for token in side] for side in (seen, values))
    low, high = min(old), max(old)
    distances = [max(low - each, each - high, 0) for each in new]
    limit = WHOLE_SIDE * max(high - low, max(new) - min(new))
    if not re.fullmatch(TIME, seen[0]):
        limit = min(limit, FARTHEST)
    return min(distances) <= limit and max(distances) <= ONE_VALUE * (high - low)


def _is_frozen(seen: tuple[str, ...], values: list[str]) -> bool:
    """Tells whether what was new in each repeat is now always the same."""
    if len(set(seen)) < max(FEWEST_REPEATS, len(seen)) or len(set(values)) > 1:
        return False
    if (step := _step(seen)) is None:
        return min(map(len, seen)) >= ID_LENGTH
    sizes = [_size(token) for token in seen]
    return max(sizes) - min(sizes) > MANY_VALUES * step


def _step(tokens: Sequence[str]) -> float | None:
    """Returns the worth of the last digit, if the tokens are all times or all quantities."""
    if all(re.fullmatch(TIME, each) for each in tokens):
        return 0.001 if all("." in each for each in tokens) else 1
    if _unit(tokens) is None:
        return None
    quantities = filter(None, map(QUANTITY.fullmatch, tokens))
    return float(10 ** -max(len(found[3] or "") for found in quantities))


def _position(token: str, step: float) -> float:
    """Times lie on a line. Quantities vary by a factor, and so lie on a logarithmic scale."""
    return _size(token) if re.fullmatch(TIME, token) else math.asinh(_size(token) / step)


def _size(token: str) -> float:
    if quantity := QUANTITY.fullmatch(token):
        return float(quantity[2])
    try:
        moment = datetime.fromisoformat(token if token[4] == "-" else f"1970-01-01T{token}")
    except ValueError:
        return 0
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
