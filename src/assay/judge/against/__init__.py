"""Compares real use before and after a change: runs, then pairs, then the suite's verdict."""
