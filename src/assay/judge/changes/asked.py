"""Tells the drops that an arm's `reshape` asks for from any others that come with them."""

from assay.judge.changes.record import Changes, is_allowed
from assay.judge.changes.replies import Repeats, compare_replies
from assay.replies.reply import Reply
from assay.replies.reshape.apply import apply, matched_paths
from assay.replies.reshape.model import Reshape


def asked_paths(reshape: Reshape, old: Repeats, new: Repeats) -> set[str]:
    """Returns the paths at which the candidate lacks just what the cut takes from the baseline.

    What another format or another server loses besides was not asked for.
    """
    pruning = reshape.model_copy(update={"format": None})
    expected = [[_pruned(pruning, reply) for reply in pages] for pages in old]
    rest = _compared(expected, new)
    # Other rows in place of those that the cut leaves read as changed ones.
    amiss = [each.path for each in (*rest.dropped, *rest.changed, *rest.unsure)]
    cut = {drop.path for drop in _compared(old, expected).dropped}
    return {path for path in cut if not any(is_allowed([path], "", each) for each in amiss)}


def _pruned(pruning: Reshape, reply: Reply) -> Reply:
    """A `keep` that finds nothing empties the reply, which nobody means."""
    if pruning.keep and matched_paths(pruning, reply).isdisjoint(pruning.keep):
        return reply
    return apply(pruning, reply)


def _compared(old: Repeats, new: Repeats) -> Changes:
    found = Changes()
    compare_replies(found, "", old, new)
    return found
