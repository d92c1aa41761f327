"""The `grading` part of a study: what makes an answer correct."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, NonNegativeFloat, PositiveFloat, model_validator

from assay.base.schema import AnyCase, Json, Schema
from assay.spec.fields import Function, Regex, shorthand

# Keys of an answer that are graded apart from its claims.
CITATIONS = "citations"
LIMITATIONS = "limitations"

Kind = Literal["set", "pattern", "text"]


class Citations(Schema):
    """The answer must list, under `citations`, ids that occur in its successful replies.

    By default each claim's value must occur in a cited reply.
    """

    supports: Json = {}
    """For a claim, a template over the `cited` replies. Its value must equal the claim."""
    exempt: list[str] = []
    """Claims that need no support."""
    authentic: Function | None = None
    """A `file.py:function`, given a reply's data. If false, the reply supports nothing."""
    python: Function | None = None
    """A `file.py:function`, given the cited replies' data and `params`. It returns the claims
    that they support, or a sentence that says why they support none."""


class Compare(Schema):
    """Another way than equality to compare a claim with its fact. Give one key."""

    kind: Annotated[Kind, AnyCase] | None = None
    """`set` ignores order and repeats. `pattern` takes the fact as a regular expression.
    `text` ignores letter case, spacing, and whether a value is quoted."""
    tolerance: NonNegativeFloat | None = None
    """Numbers may differ by this much."""
    python: Function | None = None
    """A `file.py:function` of the claim, all facts and `params`. It returns None, or the fault."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        self.need_one_of("kind", "tolerance", "python")
        return self


CompareOrKind = Annotated[
    Compare,
    BeforeValidator(shorthand("kind"), json_schema_input_type=Compare | Kind),
]


def _switch(value: Any) -> Any:
    """Lets `true` stand for the defaults, and `false` for none."""
    if isinstance(value, bool):
        return {} if value else None
    return value


class Grading(Schema):
    """How answers are graded. An edit regrades, unless it changes a CLI's prompt."""

    facts: Json = {}
    """The claims asked for, as templates over the case's `facts`. By default, all of those."""
    compare: dict[str, CompareOrKind] = {}
    """How to compare a claim, if not by equality."""
    extras: Json = {}
    """Claims that an answer may add, each a template over `facts` and `answer`, or `any`."""
    agree: list[str] = []
    """Claims that must be equal in the two trials of a pair."""
    citations: Annotated[
        Citations | None, BeforeValidator(_switch, json_schema_input_type=Citations | bool | None)
    ] = None
    """The citations that an answer must give. `true` uses the defaults."""
    limitations: dict[str, Regex] = {}
    """What the answer must state under `limitations`: a description, and a pattern to find."""
    may_drop: list[str] | dict[str, list[str]] = []
    """With `oracle: baseline`, the paths whose values may be dropped or changed, such as
    `issues[].url` or `*_at`, or such a list for each tool. A needed value never may."""
    seconds: PositiveFloat = 30
    """The time limit of each call to a function named here. Past it, the trial is ungraded."""
    sources: list[str] = []
    """Files that the functions named here load, beyond sibling modules. An edit regrades."""

    def functions(self) -> list[str]:
        named = [self.citations.authentic, self.citations.python] if self.citations else []
        named += [compare.python for compare in self.compare.values()]
        return [function for function in named if function]
