"""The calls that a change to the server would spare: `kinds` finds them, `prices` costs them."""

from assay.cost.profile.waste.totals import Waste, Wastes

__all__ = ["Waste", "Wastes"]
