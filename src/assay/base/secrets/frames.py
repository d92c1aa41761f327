"""Masks a secret as short as `1` or `text`: as a whole word, and never in a frame's structure."""

import json
import re
from collections.abc import Callable

_TOKEN = re.compile(rb'"((?:[^"\\]|\\.)*+)"(\s*:)?|-?\d[\d.eE+-]*|[\[\]{}]', re.S)
# All that is under these is the server's or the caller's own, down to its keys and numbers.
_CONTENT = {b"structuredContent", b"arguments", b"data"}
_STRUCTURE = {b"jsonrpc", b"id", b"method", b"protocolVersion", b"type", b"role", b"mimeType"}


def within_values(data: bytes, mask: Callable[[bytes], bytes]) -> bytes:
    """Applies `mask` to the values of JSON, or of each line that is JSON, and to all other text."""
    if not _is_json(data):
        lines = data.splitlines(keepends=True)
        return b"".join(within_values(line, mask) for line in lines) if lines[1:] else mask(data)
    keys = [b""]  # the last one seen at each depth

    def masked(token: re.Match[bytes]) -> bytes:
        is_content = not _CONTENT.isdisjoint(keys[:-1])
        if token[0] in b"[{":
            keys.append(b"")
        elif token[0] in b"]}":
            keys.pop()
        elif token[1] is None:  # a number must stay one
            return mask(token[0]).replace(b"*", b"9") if is_content else token[0]
        else:
            if token[2]:
                keys[-1] = token[1]
            if is_content or not (token[2] or keys[-1] in _STRUCTURE):
                return b'"%s"%s' % (mask(token[1]), token[2] or b"")
        return token[0]

    return _TOKEN.sub(masked, data)


def _is_json(data: bytes) -> bool:
    try:
        return isinstance(json.loads(data.removeprefix(b"data:").decode()), dict | list)
    except (ValueError, RecursionError):
        return False
