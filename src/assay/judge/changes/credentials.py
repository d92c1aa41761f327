"""The credentials that a candidate newly puts into a reply."""

from collections.abc import Iterator, Sequence

from assay.base.secrets import MASKED, masked, remember_paired
from assay.base.secrets.looks import credentials_in
from assay.judge.changes.record import Exposed
from assay.replies.reply import Reply, compact

LEAD = 30  # characters before a credential that tell where it is


def exposed(tool: str, old: Sequence[Reply], new: Sequence[Reply]) -> Iterator[Exposed]:
    """Takes the pages of each side. Call it before any of their values is quoted."""
    old_text, new_text = _all_of(old), _all_of(new)
    remember_paired(f"{old_text}\n{new_text}")
    before, after = _credentials(old_text), _credentials(new_text)
    fresh = [start for value, start in after.items() if value not in old_text]
    # A token that is issued anew at each call takes the place of the base's.
    count = len(fresh) - sum(value not in new_text for value in before)
    if count > 0:
        lead = masked(new_text[: fresh[-1]]).rpartition("\n")[2][-LEAD:]
        yield Exposed(tool=tool, count=count, sample=lead + MASKED)


def _all_of(pages: Sequence[Reply]) -> str:
    """The texts go apart from the rest, so that they are not escaped."""
    parts = []
    for reply in pages:
        blocks = [block for block in reply.blocks if block.get("type") != "text"]
        rest = [(reply.result or {}) | {"content": blocks}, reply.message.get("error")]
        parts += [reply.text, compact(rest)]
    return "\n".join(parts)


def _credentials(text: str) -> dict[str, int]:
    return {text[start:end]: start for start, end in sorted(credentials_in(text))}
