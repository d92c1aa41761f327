"""Runs trials, and records them. Nothing here judges what was said."""
