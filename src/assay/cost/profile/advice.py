"""Picks the few changes that are worth most, and what they save together."""

from collections.abc import Iterator, Sequence

from assay.base.errors import some_of
from assay.base.words import plural
from assay.cost.profile.figures import Advice, Change, Cut, UnusedTool
from assay.cost.profile.waste import Waste

MOST_CHANGES = 4
TRIVIAL = 0.01  # of the bill
SHRINKING = {"cut", "oversize"}  # these make the same replies smaller, so a tool gets one


def advice_of(
    cuts: Sequence[Cut], wastes: Sequence[Waste], unused: Sequence[UnusedTool], bill_usd: float
) -> Advice:
    changes: list[Change] = []
    cut_tools = set()
    for change in sorted(_changes(cuts, wastes, unused), key=lambda one: -one.saves_usd):
        change.share = change.saves_usd / bill_usd if bill_usd else 0.0
        tool = (change.server, change.tool)
        shrinks = change.kind in SHRINKING
        matters = change.share >= TRIVIAL or (change.cut and change.cut.unclipped)
        if matters and len(changes) < MOST_CHANGES and not (shrinks and tool in cut_tools):
            changes.append(change)
            if shrinks:
                cut_tools.add(tool)
    # Cuts and the catalog take different tokens, so they add up. A request that is spared would
    # have carried those tokens too, so waste is counted only of the bill that they leave.
    of_waste = sum(change.share for change in changes if change.is_waste)
    of_text = sum(change.share for change in changes if not change.is_waste)
    # Nor is there anything to cut in a reply that is no longer repeated.
    listed = {(change.kind, change.server, change.tool): change for change in changes}
    for waste in wastes:
        rival = listed.get(("cut", waste.server, waste.tool))
        is_listed = (waste.kind, waste.server, waste.tool) in listed
        if waste.kind == "repeats" and is_listed and rival and rival.cut:
            of_text -= rival.share * min(1, waste.calls / rival.cut.replies)
    share = of_text + of_waste * (1 - of_text)
    return Advice(changes, share * bill_usd, share)


def _changes(
    cuts: Sequence[Cut], wastes: Sequence[Waste], unused: Sequence[UnusedTool]
) -> Iterator[Change]:
    for cut in cuts:
        yield Change("cut", cut.tool, cut.server, cut.title, cut.cost_usd, cut.transcripts, cut)
    for one in wastes:
        yield Change(one.kind, one.tool, one.server, one.fix, one.saves_usd, one.transcripts)
    if priced := [tool for tool in unused if tool.cost_usd]:
        names = some_of([tool.tool for tool in priced])
        title = f"Leave {plural(len(priced), 'tool')} that no call used out of the catalog: {names}"
        usd = sum(tool.cost_usd or 0 for tool in priced)
        yield Change("catalog", None, None, title, usd, max(tool.transcripts for tool in priced))
