"""Small catalogs, and the findings on two of them."""

from assay.judge.changes.catalog import catalog_changes, offer
from assay.judge.changes.record import Changes
from assay.judge.evidence import Replayed
from assay.judge.rules import findings_on


def shape(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def tool(name="t", **more):
    return {"name": name, "inputSchema": shape()} | more


def findings(before, after):
    """Takes for each side its tools, or an `offer`."""
    sides = ([offer(side) if isinstance(side, list) else side] for side in (before, after))
    return findings_on(Replayed(Changes(catalog=catalog_changes(*sides), replayed=1)))


def gravest(before, after):
    return next((each.level for each in findings(before, after)), None)
