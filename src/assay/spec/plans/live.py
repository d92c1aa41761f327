"""Arguments that are taken from an earlier reply of the same trial, and not from a recording."""

import json
from collections.abc import Mapping
from typing import Any

from assay.base.errors import AssayError
from assay.replies.reply import Reply
from assay.replies.trace.locate import Place, locate


class NoValue(AssayError):
    """A reply lacks the value that a template takes from it."""

    def __init__(self, reply: Reply, path: str) -> None:
        super().__init__(f"the reply has no {path}, or not in the row that is meant.")
        self.reply = reply
        self.path = path


def value_at(
    reply: Reply, path: str, row: int = 0, was: Any = None, beside: Mapping[str, Any] | None = None
) -> Any:
    """Returns the value at a path such as `issues[].id`, in whatever format the reply is."""
    if not isinstance(reply, Reply):
        raise TypeError("value_at takes a reply, as in `issues | value_at('[].id')`.")
    value = locate(Place(path, row, was, beside or {}), list(reply.parsed.values()))
    if value is None or reply.error:
        raise NoValue(reply, path)
    return value


def template_for(name: str, place: Place) -> str:
    """Returns the template that takes the value at a place from the reply of this name."""
    options = {"row": place.row, "was": place.was, "beside": place.beside}
    words = [_spelt(place.path)]
    words += [f"{key}={_spelt(value)}" for key, value in options.items() if value]
    return f"{{{{ {name} | value_at({', '.join(words)}) }}}}"


def _spelt(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
