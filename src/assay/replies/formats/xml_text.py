"""XML whose elements each hold either text or other elements. Values stay text."""

from collections import Counter
from collections.abc import Container
from itertools import groupby
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from assay.replies.formats.common import DEEPEST


class NotData(Exception):
    """Reading this as data would lose some of what it says."""


def read(text: str, keep_order: Container[str] = ()) -> Any:
    """Each element also lists those of its children that are in `keep_order`, as they come."""
    text = text.strip()
    # A comment would be skipped, and a declaration can define entities.
    if not (text.startswith("<") and text.endswith(">")) or "<!" in text.replace("<![CDATA[", ""):
        return None
    try:
        root = ElementTree.fromstring(text)
        tags = (Counter(child.tag for child in element) for element in root.iter())
        repeated = {tag for counts in tags for tag, count in counts.items() if count > 1}
        return {root.tag: _data(root, repeated, keep_order, 0)}
    except (ElementTree.ParseError, ValueError, NotData):
        return None


def _data(element: Element, repeated: set[str], keep_order: Container[str], depth: int) -> Any:
    text = element.text or ""
    if not len(element) and not element.attrib:
        return text
    runs = [(tag, list(run)) for tag, run in groupby(element, key=lambda child: child.tag)]
    names = [*element.attrib, *(tag for tag, _ in runs)]
    is_mixed = len(element) and (text + "".join(child.tail or "" for child in element)).strip()
    if is_mixed or len(set(names)) < len(names) or depth > DEEPEST:
        raise NotData
    data: dict[Any, Any] = dict(element.attrib)
    for tag, run in runs:
        items = [_data(child, repeated, keep_order, depth + 1) for child in run]
        data[tag] = items if tag in repeated else items[0]
    if len(order := [tag for tag, _ in runs if tag in keep_order]) > 1:
        data["(order)"] = ", ".join(order)
    return data | {"(value)": text} if text.strip() else data
