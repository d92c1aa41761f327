"""Measures the client profiles from the pinned CLIs. `make profiles` runs it."""
