"""Maintainers' tools. They run in a checkout, and are not in the wheel."""
