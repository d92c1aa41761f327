"""Where the tokens of a reply go, field by field, and which fields an agent was seen to use."""

from assay.cost.fields.count import fields_of, fields_of_blocks, fields_of_reply
from assay.cost.fields.field import Field, Fields, add_up
from assay.cost.fields.tree import Node, tree_of
from assay.cost.fields.used import quoted, traced

__all__ = [
    "Field",
    "Fields",
    "Node",
    "add_up",
    "fields_of",
    "fields_of_blocks",
    "fields_of_reply",
    "quoted",
    "traced",
    "tree_of",
]
