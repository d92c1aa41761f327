"""Where the tokens of real use go, and what a cut would save."""

from assay.cost.profile.build import profile_of
from assay.cost.profile.figures import Bill, ClippedReplies, Cut, FieldProfile, Profile, ToolProfile

__all__ = ["Bill", "ClippedReplies", "Cut", "FieldProfile", "Profile", "ToolProfile", "profile_of"]
