"""Text from servers, models and users stays text, and shows no secret, wherever it is shown."""

import re

from assay.base.secrets import masked

# Control characters, and the marks that reorder text.
CONTROLS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def plain(text: str, keep: str = "") -> str:
    """Masks secrets, and escapes control characters apart from those in `keep`."""

    def escape(match: re.Match[str]) -> str:
        character = match[0]
        return character if character in keep else ascii(character)[1:-1]

    return CONTROLS.sub(escape, masked(text))


def markdown(text: str) -> str:
    """Escapes text as one line of Markdown, with no markup, link, mention or issue reference."""
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain(text))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"@|#|:(?=//)|(?<=www)\.", r"\g<0>&#8203;", escaped)


def cell(text: str) -> str:
    """Escapes text for a spreadsheet, which would otherwise run a formula."""
    return "'" + plain(text) if text.lstrip().startswith(("=", "+", "-", "@")) else plain(text)
