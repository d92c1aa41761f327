"""What lies between a reply's data and its text, which are compared apart."""

import re
from collections import Counter

from assay.replies.compare.differences import HARMLESS, TEXT, Found, Item, spelt
from assay.replies.compare.readings import Reading
from assay.replies.paths import leaves

NOTHING = "an empty reply"


def settle(found: Found, old: Reading, new: Reading) -> None:
    if not _says_anything(old):
        # With no value to hold on to, what stands there now may say anything, or nothing.
        if _says_anything(new) or (old.data is None) != (new.data is None):
            for key in [key for key in found.items if key[0] in HARMLESS]:
                del found.items[key]
            if not found.items:
                item = Item(old.source or NOTHING, new.source or NOTHING, size=len(new.source) + 1)
                found.add("changed", TEXT, item)
        return
    remarks = [item.after for item in found.items.get(("added", TEXT), [])]
    if remarks and new.source.startswith(remarks[0]):
        for path in found.unnamed:  # the line above a table is now its name
            if "".join(_words(spelt(path))) not in "".join(_words(remarks[0])):
                found.add("renamed", path, Item(spelt(path), remarks[0]))
    _note_rewritten(found)


def _says_anything(reading: Reading) -> bool:
    values = (value for _, value in leaves(reading.data))
    return bool(reading.prose.strip()) or any(value or value == 0 for value in values)


def _note_rewritten(found: Found) -> None:
    """Data whose words are in new text, or the reverse, is not shown to be gone, nor to be kept."""
    dropped = [path for kind, path in found.items if kind == "dropped"]
    in_text: set[str] = set()
    in_data: set[str] = set()
    for (kind, path), items in found.items.items():
        if dropped and kind in ("added", "changed"):
            said = in_text if path == TEXT else in_data
            said.update(_words(spelt(path)) if path != TEXT else ())
            for item in items:  # a word that stood there before came from nowhere else
                said.update(Counter(_words(item.after)) - Counter(_words(item.before)))
    for path in dropped:
        words = _words(" ".join(item.before for item in found.items["dropped", path]))
        if words and (in_data if path == TEXT else in_text).issuperset(words):
            found.items["unsure", path] += found.items.pop(("dropped", path))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
