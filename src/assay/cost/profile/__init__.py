"""Where the tokens of real use go, and what a cut would save."""

from assay.cost.profile.build import profile_of
from assay.cost.profile.figures import Bill, Clipped, Cut, Field, Profile, ToolProfile

__all__ = ["Bill", "Clipped", "Cut", "Field", "Profile", "ToolProfile", "profile_of"]
