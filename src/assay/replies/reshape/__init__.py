"""Cuts and re-encodes the replies of a tool, as a change to its server would."""
