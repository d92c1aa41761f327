"""A profile for the terminal, in about one screen."""

import re
import textwrap
from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size

from assay.base.escape import plain
from assay.base.words import plural
from assay.cost.fields import Node
from assay.cost.profile import Bill, ClippedReplies, Cut, Profile, ToolProfile
from assay.report.numbers import dollars

NARROWEST, WIDEST = 70, 100
BAR = 16
MOST_CLIPPED = 3
MOST_TOOLS = 5
MOST_CUTS = 4
MOST_LINES = 3  # of a sentence, or a `reshape`
TREE_ROWS = 9
CALL_TREE_ROWS = 16
DEEPEST = 5  # levels of a tree
LONGEST_NAME = 60


def profile_text(profile: Profile, columns: int = WIDEST) -> str:
    width = min(max(columns, NARROWEST), WIDEST)
    calls = sum(tool.calls for tool in profile.tools)
    counts = [
        plural(profile.transcripts, "transcript"),
        plural(profile.questions, "question"),
        plural(calls, "MCP call"),
    ]
    sections = [[", ".join(counts)]]
    if profile.tools:
        costliest = profile.tools[0]
        sections += [
            _clips(profile, width),
            _tools(profile, width),
            fields_text(costliest, _name(costliest, profile), TREE_ROWS, width),
            _cuts(profile, width),
        ]
    if profile.requests:
        sections.append(_bills(profile, width))
    sections.append(_remarks(profile, width))
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def call_text(profile: Profile, columns: int = WIDEST) -> str:
    """Describes a lone call. Nothing follows it, so it has no use and no bill to tell of."""
    width = min(max(columns, NARROWEST), WIDEST)
    [tool] = profile.tools
    name = f"{_name(tool, profile)}, {plural(tool.tokens, 'token')}"
    sections = [
        _clips(profile, width),
        fields_text(tool, name, CALL_TREE_ROWS, width, tells_use=False),
        _cuts(profile, width, in_task=False),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def fields_text(
    tool: ToolProfile, name: str, rows: int, width: int, tells_use: bool = True
) -> list[str]:
    """Returns a tree of the largest fields. Each row counts what is below it too."""
    if not tool.tokens:
        return []
    lines = [_row(f"Fields of {name}", "", ["", "tokens", "share"], width)]
    shown = _largest(tool.tree, rows)
    for label, tokens, used in _branches(tool.tree, shown, depth=1):
        share = tokens / tool.tokens
        figures = ["used" if used else "", f"{tokens:,}", _percent(share)]
        lines.append(_row(label, _bar(share), figures, width))
    whole = tool.tree.total
    parts = {"keys": whole.keys, "punctuation": whole.punctuation, "indentation": whole.indentation}
    spent = [f"{part} {_percent(count / tool.tokens)}" for part, count in parts.items() if count]
    legend = []
    if tells_use:
        legend.append(f"Unmarked: not seen used in {plural(tool.transcripts, 'transcript')}.")
    if spent:
        legend.append(f"Of all: {', '.join(spent)}.")
    return lines + _wrapped(" ".join(legend), width, indent="  ")


def _largest(root: Node, rows: int) -> set[int]:
    """Picks the nodes to show, by identity. A node is picked only after its parent."""
    shown: set[int] = set()
    candidates = [(child, 1) for child in root.children]
    while candidates and len(shown) < rows:
        candidates.sort(key=lambda candidate: -candidate[0].tokens)
        node, depth = candidates.pop(0)
        shown.add(id(node))
        if depth < DEEPEST:
            candidates += [(child, depth + 1) for child in node.children]
    return shown


def _branches(node: Node, shown: set[int], depth: int) -> Iterator[tuple[str, int, bool]]:
    indent = "  " * depth
    rest = [child for child in node.children if id(child) not in shown]
    if len(rest) == len(node.children):
        return
    for child in node.children:
        # A lone one that is left takes no more room than a count of it would.
        if id(child) in shown or len(rest) == 1:
            yield indent + (child.name or '""'), child.tokens, child.used
            yield from _branches(child, shown, depth + 1)
    if len(rest) > 1:
        label = f"{indent}{len(rest):,} more"
        used = [child.name for child in rest if child.used]
        if used:
            label += f", with {', '.join(used)}"
        yield label, sum(child.tokens for child in rest), bool(used)


def _clips(profile: Profile, width: int) -> list[str]:
    if not profile.clipped:
        return ["No client would clip or replace a reply."]
    by_tool: dict[tuple[str | None, str], list[ClippedReplies]] = {}
    for clipped in profile.clipped:
        by_tool.setdefault((clipped.server, clipped.tool), []).append(clipped)
    affected = [tool for tool in profile.tools if (tool.server, tool.tool) in by_tool]
    lines = ["Replies that a client would clip, or replace with a notice"]
    for tool in affected[:MOST_CLIPPED]:
        clients = sorted(by_tool[tool.server, tool.tool], key=lambda one: one.client)
        largest = max(one.largest_tokens for one in clients)
        size = f"up to {largest:,} tokens"
        if any(one.partial for one in clients):
            size = "full size unknown"
        fates = ", ".join(map(_fate, clients))
        said = f"{_name(tool, profile)}: {fates} of {tool.calls:,} ({size})"
        lines += _wrapped(said, width, indent="  ")
    if len(affected) > MOST_CLIPPED:
        lines.append(f"  and those of {plural(len(affected) - MOST_CLIPPED, 'more tool')}")
    return lines


def _fate(clipped: ClippedReplies) -> str:
    counts = {"replaces": clipped.replaced, "clips": clipped.replies - clipped.replaced}
    done = [f"{verb} {count:,}" for verb, count in counts.items() if count]
    return f"{clipped.client} {' and '.join(done)}"


def _tools(profile: Profile, width: int) -> list[str]:
    def row(name: str, tools: list[ToolProfile]) -> str:
        share = sum(tool.share for tool in tools)
        calls = sum(tool.calls for tool in tools)
        tokens = sum(tool.tokens for tool in tools)
        return _row(f"  {name}", _bar(share), [f"{calls:,}", f"{tokens:,}", _percent(share)], width)

    lines = [_row("Replies by share of task cost", "", ["calls", "tokens", "share"], width)]
    lines += [row(_name(tool, profile), [tool]) for tool in profile.tools[:MOST_TOOLS]]
    if rest := profile.tools[MOST_TOOLS:]:
        lines.append(row(plural(len(rest), "more tool"), rest))
    others = {
        "(other tools)": profile.other_tools_share,
        "(prompts, catalog and output)": profile.remaining_share,
    }
    for name, share in others.items():
        if share >= 0.005:
            lines.append(_row(f"  {name}", _bar(share, "░"), ["", "", _percent(share)], width))
    return lines


def _cuts(profile: Profile, width: int, in_task: bool = True) -> list[str]:
    if not profile.cuts:
        return []
    lines = ["Cuts, each priced alone. To try one, give its `reshape` to an arm"]
    for cut in profile.cuts[:MOST_CUTS]:
        about = "about " if cut.is_estimate else ""
        of_task = f"{_percent(cut.share)} of task cost, " if in_task else ""
        saved = f"saves {about}{of_task}{cut.tokens:,} tokens"
        if cut.unclipped:
            saved += f", and lets {cut.unclipped:,} more through whole"
        title = f"{_name(cut, profile)}: {cut.title}"
        lines += _wrapped(title, width, indent="  ")
        lines += _wrapped(saved, width, indent="    ")
        lines += _pasteable(cut.yaml, width, indent="    ")
    return lines


def _pasteable(line: str, width: int, indent: str) -> list[str]:
    """Breaks a line of YAML only where that keeps its meaning. A cut one would be no use."""
    first, *pieces = re.split(r"(?<=[,:]) (?! )", plain(line))
    lines = [indent + first]
    for piece in pieces:
        if len(lines[-1]) + 1 + len(piece) <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"{indent}  {piece}")
    if len(lines) > MOST_LINES or max(map(cell_len, lines)) > width:
        return [f"{indent}Its `reshape` is too long to show here, and is in --json."]
    return lines


def _bills(profile: Profile, width: int) -> list[str]:
    def row(name: str, bill: Bill) -> str:
        return f"{name:<11}{bill.input_tokens:>13,} input tokens  {dollars(bill.cost_usd):>9}"

    projected, billed = profile.projected, profile.billed
    lines = [row("Projected", projected)]
    if billed:
        lines.append(row("Billed", billed))
    else:
        lines += _wrapped(f"Billed: unknown, as {profile.why_not_billed}.", width)
    reason = projected.reason or (billed.reason if billed else None)
    if reason:
        lines += _wrapped(f"{reason[0].upper()}{reason[1:]}.", width)
    return lines


def _remarks(profile: Profile, width: int) -> list[str]:
    remarks = list(profile.notes)
    if not profile.tools:
        remarks.append("No MCP tool was called. Name a transcript in which your server was used.")
    if profile.skipped:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in profile.skipped.items())
        remarks.append(f"Skipped {plural(sum(profile.skipped.values()), 'line')}: {reasons}.")
    return [line for remark in remarks for line in _wrapped(remark, width)]


def _name(tool: ToolProfile | Cut, profile: Profile) -> str:
    name = _short(tool.tool, LONGEST_NAME)
    if len({each.server for each in profile.tools}) > 1:
        return f"{_short(tool.server or '', LONGEST_NAME // 3)}/{name}"
    return name


def _row(label: str, bar: str, figures: list[str], width: int) -> str:
    first, tokens, share = figures
    right = f" {bar:<{BAR}} {first:>6} {tokens:>11} {share:>5}"
    room = width - len(right)
    return (set_cell_size(_short(label, room), room) + right).rstrip()


def _short(text: str, cells: int) -> str:
    """Escapes a text and cuts it to fit. Characters of no width count too, as they can pile up."""
    shown = plain(text[: cells + 1])
    if max(len(shown), cell_len(shown)) <= cells:
        return shown
    return set_cell_size(shown[: cells - 1], cells - 1).rstrip() + "…"


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    lines = textwrap.wrap(
        plain(text),
        width,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        max_lines=MOST_LINES,
    )
    return [_short(line, width) for line in lines]  # a character may be two cells wide


def _bar(share: float, block: str = "█") -> str:
    return block * round(share * BAR)


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
