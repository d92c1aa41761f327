"""What an installer reports about the prefix that it filled."""

from assay.base.schema import Schema


class Layout(Schema):
    """Says where things are in a prefix, by paths relative to it."""

    bins: list[str] = []
    home: str | None = None
    """The frozen copy of a repository."""
    command: str | None = None
    """The package's own command."""
    node: bool = False
