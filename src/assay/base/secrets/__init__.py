"""The one detector of secrets. Whatever is written for people or for git passes through `masked`.

`looks` knows a credential by its name or its shape. `declared` knows the values that a server or
a model was given, in all their `spellings`, and keeps them out of the `frames` of a receipt.
`references` takes them out of settings that are to be committed.

`escape.plain` calls `masked`, so a writer that escapes its text has masked it too. Code that cuts
a text short must mask it first, and code that compares must not: two masks are alike.
"""

from hashlib import sha256
from typing import Any

from assay.base.secrets.declared import (
    DECLARED,
    MASK,
    REFERENCE,
    Place,
    Secrets,
    Setting,
    argument_settings,
)
from assay.base.secrets.looks import Source, credentials_in, is_credential, paired_in, replaced

__all__ = ["MASK", "REFERENCE", "Place", "Secrets", "Setting", "argument_settings", "is_credential"]

MASKED = "[masked]"
SHORTEST_REMEMBERED = 6  # a shorter value would be found all over our own text
PAST_THE_CUT = 10_000  # characters that are masked with an excerpt: half a secret is not found


def masked(text: str, source: Source = "report") -> str:
    """Masks what looks like a credential, and each secret declared in this process."""
    text = replaced(text, credentials_in(text, source), lambda _: MASKED)
    return DECLARED.hide(text, MASKED)


def remember_paired(text: str) -> None:
    """Masks from now on the values in pairs like `{"name": "API_KEY", "value": "x"}`.

    A report may quote such a value under a path, which does not tell what it is.
    """
    values = (text[start:end] for start, end in paired_in(text))
    DECLARED.add("a reply", *(value for value in values if len(value) >= SHORTEST_REMEMBERED))


def masked_start(text: str, length: int) -> str:
    """Returns the start of the masked text, with no part of a secret at the cut."""
    return masked(text[: length + PAST_THE_CUT])[:length]


def masked_under(name: str, text: str) -> str:
    """Masks a value that is shown apart from its name or path, such as `users[].password`."""
    return MASKED if is_credential(name, text) else masked(text)


def masked_apart(text: str) -> str:
    """Masks a text that will be compared. A digest keeps it apart from one with another secret."""
    shown = masked(text)
    return text if shown == text else f"{shown} ({sha256(ascii(text).encode()).hexdigest()[:12]})"


def masked_json(value: Any, name: str = "") -> Any:
    """Masks each text in a JSON value, which keeps its shape and all its entries."""
    match value:
        case dict():
            entries: dict[Any, Any] = {}
            fields = {str(key).lower().removeprefix("parameter"): it for key, it in value.items()}
            label = fields.get("name") or fields.get("key")
            for key, each in value.items():
                if isinstance(label, str) and str(key).lower().endswith("value"):
                    each = MASKED if isinstance(each, str) and is_credential(label, each) else each
                shown = masked_json(key)
                while shown != key and (shown in entries or shown in value):
                    shown += f" {len(entries) + 1}"
                entries[shown] = masked_json(each, str(key))
            return entries
        case list() | tuple():
            return [masked_json(each, name) for each in value]
        case str():
            return masked_under(name, value)
    return value
