"""What `assay diff` says, in a terminal and as Markdown for a pull request."""

from assay.report.diff.markdown import markdown
from assay.report.diff.terminal import terminal

__all__ = ["markdown", "terminal"]
