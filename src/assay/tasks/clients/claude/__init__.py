"""The reader of Claude Code's transcripts."""

from assay.tasks.clients.claude.files import read, recognises

__all__ = ["read", "recognises"]
