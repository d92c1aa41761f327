"""What an arm does to the replies of one tool."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from assay.base.schema import AnyCase, Schema

Encoding = Literal["json", "csv", "toon", "markdown", "yaml"]
FieldPath = Annotated[str, Field(min_length=1)]


class Reshape(Schema):
    """A cut of one tool's replies, made on their way to the client."""

    keep: list[FieldPath] = []
    """The only paths to deliver, spelt as in `issues[].id`. By default, all."""
    drop: list[FieldPath] = []
    """Paths to leave out, with all that is below them."""
    drop_empty: bool = False
    """Whether to leave out each field that is null, or an empty text, list or object."""
    rows: dict[FieldPath, NonNegativeInt] = {}
    """The most rows to deliver, by the path of the rows, as in `issues[]`."""
    format: Annotated[Encoding, AnyCase] | None = None
    """The format to write the data in. `json` is minified. By default, the server's."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.prunes or self.format):
            raise ValueError("give one or more of: keep, drop, drop_empty, rows, format.")
        return self

    @property
    def paths(self) -> list[str]:
        return [*self.keep, *self.drop, *self.rows]

    @property
    def prunes(self) -> bool:
        return bool(self.paths) or self.drop_empty

    @property
    def text_only(self) -> bool:
        """Whether the structured copy goes, which a client would give its model instead."""
        return self.format not in (None, "json")


def _by_tool(value: object) -> object:
    if isinstance(value, dict):
        for key, cut in value.items():
            if key in Reshape.model_fields and not isinstance(cut, dict):
                raise ValueError(f"put the tool's name first, as in {{my_tool: {{{key}: ...}}}}.")
    return value


Reshapes = Annotated[dict[str, Reshape], BeforeValidator(_by_tool)]
