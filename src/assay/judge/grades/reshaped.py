"""Points out the parts of an arm's `reshape` that did nothing, which would measure as `same`."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

from assay.measure.receipts.conversation import Exchange
from assay.replies.paths import leaves, spell
from assay.replies.reply import Reply
from assay.replies.reshape.apply import matched_paths
from assay.replies.reshape.model import Reshape

MOST_NAMED = 8


def idle_reshapes(reshapes: Mapping[str, Reshape], made: Sequence[Exchange]) -> Iterator[str]:
    for tool, reshape in reshapes.items():
        calls = [each for each in made if each.call.tool == tool]
        sent = [each.sent for each in calls if each.sent and not each.sent.error]
        if not sent:
            continue
        matched = {path for reply in sent for path in matched_paths(reshape, reply)}
        missed = [path for path in reshape.paths if path not in matched]
        known = _paths_in(sent) if missed else []
        for path in missed:
            yield f"the reshape's path '{path}' is in no reply of {tool} ({_hint(path, known)})"
        if not missed and all(each.reply == each.sent for each in calls):
            yield f"the reshape changed no reply of {tool}"


def _paths_in(replies: list[Reply]) -> list[str]:
    """Returns the path of each value, and of all that holds one."""
    copies = [copy.data for reply in replies for copy in reply.parsed.values()]
    paths = (
        spell(steps[: depth + 1])
        for data in copies
        for steps, _ in leaves(data)
        for depth in range(len(steps))
    )
    return list(dict.fromkeys(paths))


def _hint(path: str, known: list[str]) -> str:
    if not known:
        return "they hold no data, only text"
    near = [each for each in known if f".{each.lower()}".endswith(f".{path.lower()}")]
    near = near or get_close_matches(path, known, n=1)
    return "they have " + ", ".join(f"'{each}'" for each in (near or known)[:MOST_NAMED])
