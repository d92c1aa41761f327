"""Compares the baseline's prose with the candidate's, by its words."""

from collections import Counter
from collections.abc import Sequence

from assay.replies.compare.differences import TEXT, Losses
from assay.replies.compare.lines import (
    compare_nesting,
    compare_places,
    compare_signs,
    negated,
    swapped,
)
from assay.replies.compare.volatile import MOMENT, Noise, kind, steady_words
from assay.replies.compare.words import (
    folded,
    is_within,
    labels,
    lines_apart,
    lines_of,
    take,
    words,
)
from assay.replies.parsed import Parsed

REWORDED = (
    "The text keeps its words, but in another order or among new ones. "
    "Words alone cannot tell whether it says the same."
)
MOST_TIMES = 50
MOST_EDITED = 100  # lines on each side, since each is tried against each


def compare_prose(
    repeats: Sequence[str],
    after: str,
    data: Counter[str],
    noise: Noise,
    is_ordered: bool,
    losses: Losses,
) -> Counter[str]:
    """Notes the lines that lost words, and returns the candidate's words that are left over.

    `data` counts the words of the candidate's data that stand for no data of the baseline.
    """
    before = repeats[0]
    after = min(after, noise.as_baseline(after), key=lambda t: len(lines_apart(before, t)[0]))
    old, new = lines_apart(before, after)
    pool = Counter(folded("\n".join(new)))
    losses.totals[TEXT] += len(lines_of(before))
    compare_nesting(before, after, losses)
    if not old:
        compare_places(repeats, after, is_ordered, losses)
        is_steady = len(set(repeats)) == 1 and TEXT not in losses.found
        if is_steady and not is_within(words(before), words(after)):
            losses.doubt(REWORDED)
        return pool
    texts = [folded(text) for text in repeats]
    steady = steady_words(texts)
    varying = Counter(texts[0]) - steady
    # As many varying words of each kind must be there as the baseline always has.
    owed = steady_words([_kind(word) for word in (Counter(t) - steady).elements()] for t in texts)
    named, anywhere = labels(before), set(folded(after)) | set(data)
    times = [word for word in words("\n".join(new)) if MOMENT.fullmatch(word)][:MOST_TIMES]
    is_doubtful = False
    lost: dict[int, list[str]] = {}
    open_places: list[tuple[int, str]] = []
    for index, line in enumerate(old):
        own_labels = labels(line)
        for word in words(line):
            key = word.casefold()
            if take(varying, [key]):
                open_places.append((index, word))
            elif take(own_labels, [key]) and (named[key] > 1 or key in anywhere):
                # A label is a field's name: a table says it once, and may spell it otherwise.
                is_doubtful |= not take(pool, [key])
            elif take(pool, [key]):
                continue
            elif take(data, [key]):
                is_doubtful = True
            elif MOMENT.fullmatch(word) and any(noise.is_same_time(word, t) for t in times):
                open_places.append((index, word))
            else:
                lost.setdefault(index, []).append(word)
    spare = Counter(_kind(word) for word in (pool + data).elements())
    for index, word in open_places:
        if take(owed, [_kind(word.casefold())]) and not take(spare, [_kind(word.casefold())]):
            lost.setdefault(index, []).append(word)
    edited = _edited([old[index] for index in lost], new, pool)
    for index, missing in lost.items():
        is_replaced = len(old) == len(new) and any(pool[word] > 0 for word in folded(new[index]))
        twin = new[index] if is_replaced else edited.get(old[index])
        losses.add(TEXT, old[index], twin, *missing, old[index])
    if lost:
        return pool
    compare_signs(before, old, new, losses)
    fixed = set(steady) - set(Counter(texts[0]) - steady)
    for line, twin in dict([*negated(old, new), *swapped(old, new, fixed)]).items():
        losses.add(TEXT, line, twin)
    if TEXT not in losses.found and (is_doubtful or _is_reworded(repeats, after, len(open_places))):
        losses.doubt(REWORDED)
    return pool


def _edited(old: list[str], new: list[str], unclaimed: Counter[str]) -> dict[str, str]:
    """Pairs old lines with new ones that have most of their words, and one of their own."""
    others = {line: set(folded(line)) for line in new[:MOST_EDITED]}
    twins = {}
    for line in old[:MOST_EDITED]:
        own = set(folded(line))
        for other, theirs in others.items():
            is_like = len(own & theirs) >= 0.75 * len(own | theirs)
            if is_like and any(unclaimed[word] > 0 for word in theirs - own):
                twins[line] = other
                del others[other]
                break
    return twins


def without_data(before: Parsed, after: str) -> tuple[str, Counter[str]]:
    """Takes from a prose the lines that were read as data before, and counts their words.

    Other lines that were lost must not be found among those words.
    """
    sources = (part.source for part in before.parts if part.format != "text")
    data = Counter(line.strip() for source in sources for line in source.splitlines())
    for line in before.prose.splitlines():
        del data[line.strip()]
    rest = []
    moved: Counter[str] = Counter()
    for line in after.splitlines(keepends=True):
        if take(data, [line.strip()]):
            moved.update(folded(line))
        else:
            rest.append(line)
    return "".join(rest), moved


def _kind(word: str) -> str:
    """Times are a kind apart. Other words are not, since a random id may be all digits."""
    return "time" if kind(word.upper()) == "time" else "word"


def _is_reworded(repeats: Sequence[str], after: str, open_places: int) -> bool:
    texts, said = [words(text) for text in repeats], words(after)
    everywhere = set(said).intersection(*texts)
    counts = [Counter(text) for text in texts]
    steady = {word for word in everywhere if len({count[word] for count in counts}) == 1}
    first, *others = ([word for word in text if word in steady] for text in texts)
    if any(other != first for other in others):
        return False
    is_recased = len(set(texts[0]) - set(said)) > open_places
    return is_recased or not is_within(first, said) or len(said) > max(map(len, texts))
