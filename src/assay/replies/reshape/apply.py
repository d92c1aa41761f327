"""Reshapes both copies of a result."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from assay.base.schema import Json
from assay.replies.formats.common import is_shallow
from assay.replies.parsed import Parsed, Part
from assay.replies.read import read
from assay.replies.reply import Reply
from assay.replies.reshape.encode import encode
from assay.replies.reshape.excise import excise
from assay.replies.reshape.in_json import selected
from assay.replies.reshape.model import Encoding, Reshape
from assay.replies.reshape.selection import Selection, Selector

# The data in a part, between any white space and fences.
OPENING = re.compile(r"[\s\ufeff]*(?:(`{3,}|~{3,})(.*)\n[\s\ufeff]*)?")


def apply(reshape: Reshape, reply: Reply) -> Reply:
    """Returns the reply to deliver. It is the same object if nothing changed, as for an error."""
    reshaped = _Reshaper(reshape, reply).reshaped()
    if reshaped is reply or not reshape.text_only:
        return reshaped
    pruned = _Reshaper(reshape.model_copy(update={"format": None}), reply).reshaped()
    return replace(reshaped, encoded=pruned.data)


def matched_paths(reshape: Reshape, reply: Reply) -> set[str]:
    """Returns those of the reshape's paths that the reply has."""
    copies = [copy.data for copy in reply.parsed.values()]
    wrapper = _wrapper_of(reply)
    if wrapper and isinstance(text := reply.structured[wrapper], str) and text != reply.text:
        copies.append(read(text).data)
    return Selector(reshape, wrapper).matched(copies)


def _wrapper_of(reply: Reply) -> str | None:
    """The Python SDK wraps whatever is no object, and some servers wrap their text."""
    match reply.structured:
        case {"result": _} | {"content": str()} | {"text": str()} if len(reply.structured) == 1:
            return str(next(iter(reply.structured)))
    return None


class _Reshaper:
    def __init__(self, reshape: Reshape, reply: Reply) -> None:
        self._reshape = reshape
        self._reply = reply
        self._wrapper = _wrapper_of(reply)
        self._selector = Selector(reshape, self._wrapper)

    def reshaped(self) -> Reply:
        reply, format = self._reply, self._reshape.format
        if reply.error or not reply.result or not is_shallow(reply.structured):
            return reply
        texts = self._texts(reply.parsed["text"], reply.texts)
        structured = self._structured(dict(zip(reply.texts, texts, strict=True)))
        result = dict(reply.result)
        added: list[Json] = []
        if structured is not None and format and self._reshape.text_only:
            del result["structuredContent"]
            if not self._repeats_text():
                data = structured.get(self._wrapper, []) if self._wrapper else structured
                texts, added = self._in_place_of_data(encode(data, format))
        elif structured is not None:
            result["structuredContent"] = structured
        if texts != reply.texts or added:
            result["content"] = [*_with_texts(reply.blocks, texts), *added]
        return reply if result == reply.result else Reply(reply.message | {"result": result})

    def _in_place_of_data(self, written: str) -> tuple[list[str], list[Json]]:
        """Puts the structured copy in the text, which may have less, or in a block of its own."""
        parsed, texts = self._reply.parsed["text"], self._reply.texts
        if parsed.format == "text":
            return texts, [{"type": "text", "text": written}]
        return _by_block(parsed, texts, _as_first_part(parsed, written, self._reshape.format)), []

    def _repeats_text(self) -> bool:
        """Tells whether the structured copy only wraps the text."""
        structured = self._reply.structured
        if not isinstance(structured, dict) or len(structured) != 1:
            return False
        [inner] = structured.values()
        return inner in (self._reply.text, self._reply.texts, self._reply.blocks)

    def _structured(self, texts: dict[str, str]) -> Any:
        """`texts` has what became of each text block, which the structured copy may quote."""
        structured = self._reply.structured
        if self._repeats_text():
            return _requoted(structured, texts)
        if self._wrapper and isinstance(text := structured[self._wrapper], str):
            return {self._wrapper: self._texts(read(text), [text])[0]}
        return selected(structured, self._selector.select(structured))

    def _texts(self, parsed: Parsed, texts: list[str]) -> list[str]:
        """Reshapes the data of all text blocks together. Prose stays as it is."""
        held = [part for part in parsed.parts if part.format != "text"]
        if not held:
            return texts
        selection = self._selector.select(parsed.data)
        format = self._reshape.format
        if len(held) == 1:
            written = [_rewritten(held[0], selection, format)]
        elif format and self._reshape.text_only and not parsed.prose:
            # The Python SDK gives each row a block of its own.
            written = _as_first_part(
                parsed, encode(selected(parsed.data, selection), format), format
            )
        else:
            steps = parsed.data if isinstance(parsed.data, dict) else range(len(held))
            chosen = dict.fromkeys(steps) if selection is None else selection
            written = [
                _rewritten(part, chosen[step], format) if step in chosen else ""
                for step, part in zip(steps, held, strict=True)
            ]
        return _by_block(parsed, texts, written)


def _by_block(parsed: Parsed, texts: list[str], written: list[str]) -> list[str]:
    """Puts what was written for each part that has data back into its block."""
    parts, remaining = iter(parsed.parts), iter(written)
    blocks = []
    for text in texts:
        pieces, left = [], len(text)
        while left:
            part = next(parts)
            left -= len(part.source)
            pieces.append(part.source if part.format == "text" else next(remaining))
        blocks.append("".join(pieces))
        next(parts, None)  # the line break that joins two blocks
    return blocks


def _rewritten(part: Part, selection: Selection, format: Encoding | None) -> str:
    if not isinstance(part.data, dict | list) or (selection is None and not format):
        return part.source
    before, text, after = _framed(part, format)
    if format:
        return before + encode(selected(part.data, selection), format) + after
    return before + excise(text, part.format, part.data, selection) + after


def _as_first_part(parsed: Parsed, written: str, format: Encoding | None) -> list[str]:
    """Returns a text for each part that has data: all of it for the first, and none for others."""
    first, *others = (part for part in parsed.parts if part.format != "text")
    before, _, after = _framed(first, format)
    return [before + written + after, *("" for _ in others)]


def _framed(part: Part, format: Encoding | None) -> tuple[str, str, str]:
    """Splits white space and fences from the data. A fence that names a format gets the new one."""
    opening = OPENING.match(part.source)
    assert opening
    end = len(part.source.rstrip("\r\n "))
    if opening[1]:
        end = len(part.source[: part.source.rindex("\n", 0, end)].rstrip("\r\n"))
    before = f"{opening[1]}{format}\n" if opening[2] and format else opening[0]
    return before, part.source[opening.end() : end], part.source[end:]


def _with_texts(blocks: list[Json], texts: list[str]) -> Iterator[Json]:
    """Yields the blocks with their new texts. A text block of which nothing is left goes."""
    remaining = iter(texts)
    for block in blocks:
        holder = block.get("resource", block)
        if not isinstance(holder, dict) or "text" not in holder:
            yield block
        elif holder is not block:
            yield block | {"resource": holder | {"text": next(remaining)}}
        elif (text := next(remaining)) or not block["text"]:
            yield block | {"text": text}


def _requoted(value: Any, texts: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _requoted(each, texts) for key, each in value.items()}
    if isinstance(value, list):
        return [_requoted(each, texts) for each in value]
    return texts.get(value, value) if isinstance(value, str) else value
