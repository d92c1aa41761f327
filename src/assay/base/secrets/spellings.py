"""The ways in which a value may be written: escaped for JSON or a URL, and in base64."""

import json
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property

from assay.base.secrets.looks import LONG, is_mixed

URL_SAFE = {"+": "-", "/": "_"}  # how base64url differs
# What comes before a word: no letter or digit, unless it ends an escape such as `\n` or `%20`.
BEFORE_WORD = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\\u[0-9a-f]{4}))"


@dataclass(frozen=True)
class Spelling:
    text: str
    is_base64: bool = False
    is_word: bool = False
    """Whether it is so common a run of characters that it only counts as a whole word."""

    @cached_property
    def anchor(self) -> bytes:
        """The longest part that no escaping changes, which is far quicker to look for."""
        return max(re.split(r"[^A-Za-z0-9]", self.text), key=len).encode()

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        pattern = "".join(map(self._ways, self.text))
        if self.is_word:  # which is not the end of an escape
            pattern = rf"{BEFORE_WORD}(?!(?<=[^\\]\\)[bfnrt]\b){pattern}(?![A-Za-z0-9])"
        return re.compile(pattern.encode(errors="surrogateescape"))

    def _ways(self, character: str) -> str:
        if character.isascii() and character.isalnum():
            return character
        ways = _escapes(character)
        if self.is_base64:
            ways.append(URL_SAFE[character])
        if character == " ":
            ways += _escapes("+")
        return f"(?:{'|'.join(ways)})"


def spellings(value: str) -> list[Spelling]:
    """Returns the value itself, and its base64 at each of the three places where it can start."""
    if len(value) < (6 if is_mixed(value) else LONG):
        return [Spelling(value, is_word=True)]
    data = value.encode(errors="surrogateescape")
    found = [Spelling(value)]
    for offset in range(3):
        encoded = b64encode(bytes(offset) + data).decode()
        # A character holds six bits. Those at the ends also depend on the value's neighbours.
        first = (8 * offset + 5) // 6
        end = 8 * (offset + len(data)) // 6
        found.append(Spelling(encoded[first:end], is_base64=True))
    return found


def _escapes(character: str) -> list[str]:
    """Returns patterns for the character in JSON and in a URL, nested too, and as itself."""
    escaped = re.escape(json.dumps(character)[1:-1].removeprefix("\\"))
    in_json = rf"\\{{1,7}}(?:(?i:u{ord(character):04x})|{escaped})"
    data = character.encode(errors="surrogateescape")
    in_url = "".join(f"%(?:25)?(?i:{byte:02x})" for byte in data)
    return [in_json, in_url, re.escape(character)]
