"""The main cause of a change in cost, where the token counts show one."""

import re
from collections import Counter
from collections.abc import Sequence

from assay.base.words import plural
from assay.judge.changes.record import Changes, Located
from assay.judge.evidence import Replayed

LEAD = 2  # times the rest together, since the weights of the causes are rough
CACHED = 0.1  # the price of a token that is sent again, against that of a new one
NOISE = 0.01  # the share by which ids and times may move a count
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,39}")  # a headline has no code spans for any other


def main_cause(run: Replayed) -> str:
    """Returns nothing where causes are of like size, or any client's cost went the other way."""
    changes, catalog = run.changes, run.changes.catalog
    costs = [cost for cost in run.task.values() if cost.ratio]
    if not (catalog and costs) or any(cost.clipped for cost in costs):
        return ""
    if len({(each.ratio or 1) > 1 for each in costs if each.ratio != 1}) > 1:
        return ""
    cost = max(costs, key=lambda each: abs((each.ratio or 1) - 1))
    tools, cases = changes.reply_tokens.values(), len(run.cases) or 1
    requests = sum(tool.calls for tool in tools) + cases
    calls = sum(tool.more_calls for tool in tools)
    replies = sum(tool.after - tool.before for tool in tools)
    grown = catalog.after - catalog.before
    # Each case pays for the catalog, and each further call sends the conversation again.
    weights = [grown * cases, calls * CACHED * (cost.baseline_tokens or 0) / requests, replies]
    main = max(weights, key=abs)
    if main * ((cost.ratio or 1) - 1) <= 0 or abs(main) < LEAD * (
        sum(map(abs, weights)) - abs(main)
    ):
        return ""
    if main == weights[0]:
        return _of_catalog(catalog.before, grown)
    if main == weights[1]:
        return f"{plural(abs(calls), 'call')} {'more' if calls > 0 else 'fewer'}"
    is_noise = abs(replies) <= NOISE * sum(tool.before for tool in tools)
    return "" if is_noise else _of_replies(changes, replies)


def _of_catalog(before: int, grown: int) -> str:
    by = plural(abs(grown), "token")
    if NOISE * before <= abs(grown) and before:
        by = f"{abs(grown) / before:.0%}"
    return f"the catalog {'grew' if grown > 0 else 'shrank'} by {by}"


def _of_replies(changes: Changes, grown: int) -> str:
    def is_most(tokens: float) -> bool:
        return tokens / grown > 1 / 2

    fixed = (changes.reply_tokens[tool] for tool in {each.tool for each in changes.fixed})
    if is_most(sum(each.after - each.before for each in fixed)):
        return "answers in place of errors"
    if is_most(changes.respaced):
        return "more whitespace in replies" if grown > 0 else "minified replies"
    fields = _by_field(changes.added if grown > 0 else changes.dropped)
    sign = 1 if grown > 0 else -1
    if is_most(sign * fields.total()):
        [(name, tokens)] = fields.most_common(1)
        if NAME.fullmatch(name) and is_most(sign * tokens) and tokens > fields.total() / 2:
            return f'"{name}" {"added" if grown > 0 else "dropped"}'
        return "additions to replies" if grown > 0 else "dropped values"
    size = "longer" if grown > 0 else "shorter"
    moves = {name: sign * (it.after - it.before) for name, it in changes.reply_tokens.items()}
    tool = max(moves, key=moves.__getitem__)
    is_alone = moves[tool] > sum(move for move in moves.values() if move > 0) / 2
    return f"{size} replies from {tool}" if is_alone and NAME.fullmatch(tool) else ""


def _by_field(found: Sequence[Located]) -> Counter[str]:
    """Sums tokens by a field's own name. Some of a list's rows or values are not the field."""
    tokens: Counter[str] = Counter()
    for each in found:
        name = (each.within or each.path).rpartition(".")[2].removesuffix("[]")
        tokens[name if each.count == each.of else ""] += each.tokens
    return tokens
