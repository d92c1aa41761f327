"""What can change in a text that keeps all its words: negations, operators, nesting, places."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from assay.replies.compare.differences import TEXT, Losses
from assay.replies.compare.words import folded, lines_of, take

NEGATIONS = {"not", "no", "never", "cannot", "without", "none", "nor"}
OPERATOR = re.compile(r"[-+/<>!=&^~]")
CODE = re.compile(r"\w\(| = |[;{]$|^(?:if|while|for) \(")
BULLET = re.compile(r"^[-+>] |[!/]$")
HUNK = re.compile(r"^@@ ", re.MULTILINE)
BLOCK = re.compile(r"^[ \t]*(?:def|class|if|for|while|with) .*:\r?$", re.MULTILINE)
PHRASE = re.compile(r"\w[\w ]*")
MORE_LINES = "The text has more lines like those that it had. They may be rows that do not belong."
SIGNS = "The text keeps its words, but not the signs between them, which may have meant something."
NESTING = "The text keeps its lines, but not how they are nested, which may have meant something."


def negated(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Yields each line that is now denied, with the line that denies it."""
    said = {tuple(folded(line)): line for line in new}
    denials = {
        tuple(word for word in line if word not in NEGATIONS): text
        for line, text in said.items()
        if NEGATIONS.intersection(line)
    }
    for text in old:
        line = tuple(folded(text))
        if line and line in denials and line not in said:
            yield text, denials[line]


def swapped(old: list[str], new: list[str], steady: set[str]) -> Iterator[tuple[str, str]]:
    """Yields each line that keeps its form, but has traded some words with another line."""
    if len(old) != len(new):
        return
    before, after = ([[w for w in folded(x) if w in steady] for x in side] for side in (old, new))
    if [w for line in before for w in line] == [w for line in after for w in line]:
        return
    kept = {tuple(sorted(line)) for line in after}
    for index, (one, other) in enumerate(zip(before, after, strict=True)):
        if len(one) == len(other) and tuple(sorted(one)) not in kept:
            same = sum(word == twin for word, twin in zip(one, other, strict=True))
            if same >= len(one) / 2:
                yield old[index], new[index]


def compare_signs(before: str, old: list[str], new: list[str], losses: Losses) -> None:
    """Notes lines that differ only in their operators: a change in code, and elsewhere a doubt."""
    is_patch = HUNK.search(before) is not None
    twins = {_bare(line): line for line in new}
    unchanged = Counter("".join(line.split()) for line in new)
    for line in old:
        twin = twins.get(_bare(line))
        if not twin or not _bare(line) or take(unchanged, ["".join(line.split())]):
            continue
        was, now = (OPERATOR.findall(BULLET.sub("", text)) for text in (line, twin))
        if is_patch or (was != now and CODE.search(line)):
            losses.add(TEXT, line, twin)
        elif was != now:
            losses.doubt(SIGNS)


def compare_nesting(before: str, after: str, losses: Losses) -> None:
    """Notes the same lines at other depths: a change in code, and elsewhere a doubt."""
    old, new = ([line for line in text.splitlines() if line.strip()] for text in (before, after))
    if [line.strip() for line in old] != [line.strip() for line in new]:
        return
    for line, twin, was, now in zip(old, new, _depths(old), _depths(new), strict=True):
        if was != now:
            if BLOCK.search(before):
                losses.add(TEXT, line, twin, "")
            else:
                losses.doubt(NESTING)
            return


def compare_places(repeats: Sequence[str], after: str, is_ordered: bool, losses: Losses) -> None:
    """Takes a text that keeps every line, and notes lines that moved or that look like new rows."""
    old, *others, new = (lines_of(text) for text in (*repeats, after))
    if any(other != old for other in others):
        return
    if is_ordered and len(old) == len(new) and old != new:
        line, twin = next(pair for pair in zip(old, new, strict=True) if pair[0] != pair[1])
        losses.add(TEXT, line, twin, "")
    elif len(new) > len(old):
        forms = Counter(PHRASE.sub("w", line) for line in old)
        if any(forms[PHRASE.sub("w", line)] > 1 for line in set(new) - set(old)):
            losses.doubt(MORE_LINES)


def _bare(line: str) -> str:
    return "".join(OPERATOR.sub("", line).split())


def _depths(lines: list[str]) -> Iterator[int]:
    indents: list[int] = []
    for line in lines:
        indent = len(line) - len(line.lstrip())
        while indents and indents[-1] >= indent:
            indents.pop()
        yield len(indents)
        indents.append(indent)
