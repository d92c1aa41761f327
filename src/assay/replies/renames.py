"""Works out from two entries of a tool that an argument was renamed."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from assay.base.schema import Json
from assay.replies.arguments import Argument, arguments_of, mapping

ALIKE = 0.7  # the share of two descriptions that must match


@dataclass(frozen=True)
class Rename:
    old: str
    new: str

    def in_tool(self, tool: Json, after: Json) -> Json:
        """Returns the old entry as it would be with the new name."""
        schema = dict(tool["inputSchema"])
        schema["properties"] = rename_key(schema["properties"], self.old, self.new)
        own, theirs = (mapping(it["properties"][self.new]) for it in (schema, after["inputSchema"]))
        if "title" in theirs and _letters(str(own.get("title"))) == _letters(self.old):
            schema["properties"][self.new] = own | {"title": theirs["title"]}  # made from the name
        if isinstance(required := schema.get("required"), list):
            schema["required"] = [self.new if name == self.old else name for name in required]
        return tool | {"inputSchema": schema}


def rename_key(values: Json, old: str, new: str) -> Json:
    if new in values:
        return values
    return {new if key == old else key: value for key, value in values.items()}


def rename_between(before: Json, after: Json) -> Rename | None:
    """Finds the plain case: one argument went, and one of the same type came."""
    had, has = (mapping(mapping(t.get("inputSchema")).get("properties")) for t in (before, after))
    gone, come = list(had.keys() - has.keys()), list(has.keys() - had.keys())
    if len(gone) != 1 or len(come) != 1:
        return None
    old, new = arguments_of(before).get(gone[0]), arguments_of(after).get(come[0])
    if not (old and new) or (old.types, old.required) != (new.types, new.required):
        return None
    short, long = sorted((_letters(gone[0]), _letters(come[0])), key=len)
    if old.required or short in long or _are_described_alike(old, new):
        return Rename(gone[0], come[0])
    return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _are_described_alike(old: Argument, new: Argument) -> bool:
    """One option may give way to another, as `limit` does to `page`."""
    was, now = (str(each.setting("description") or "").split() for each in (old, new))
    is_alike = SequenceMatcher(None, was, now).ratio() >= ALIKE
    return is_alike and old.setting("default") == new.setting("default")
