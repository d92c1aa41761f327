"""Anthropic's Messages API, as Claude Code speaks it."""

import re
from collections.abc import Iterator
from typing import Any

from assay.base.schema import Json, without
from assay.measure.models.apis.api import (
    SERVER_NAME,
    TINY_OUTPUT_TOKENS,
    Api,
    Image,
    ModelInput,
    Search,
    Turn,
    text_of,
)
from assay.measure.receipts.format import Response, Usage
from assay.replies.reply import Call, compact

PREFIX = f"mcp__{SERVER_NAME}__"
SEARCH_TOOL = "ToolSearch"
LISTED_NAME = re.compile(rf"^{PREFIX}[\w-]+$\n?", re.MULTILINE)  # in the list of deferred tools
NOT_SHOWN = ("cache_control", "defer_loading")


class AnthropicApi(Api):
    endpoint = "https://api.anthropic.com"
    provider = "anthropic"
    generates = r"/v1/messages"
    counts = r"/v1/messages/count_tokens"
    key_header = "x-api-key"

    def dissect(self, request: Json) -> ModelInput:
        model_input = ModelInput(overhead=[text_of(request.get("system"))])
        tools = request.get("tools") or []
        can_search = any(tool.get("name") == SEARCH_TOOL for tool in tools)
        searches = set()
        loaded: set[str] = set()
        for block in _blocks(request):
            match block.get("type"):
                case "tool_result" if block.get("tool_use_id") in searches:
                    model_input.catalog.append(text_of(block.get("content")))
                    model_input.searched = True
                    loaded.update(_references(block.get("content")))
                case "tool_result":
                    model_input.results.append(text_of(block.get("content")))
                    model_input.images += self._images(block.get("content"))
                case "tool_use":
                    model_input.overhead.append(
                        f"{block.get('name')} {compact(block.get('input'))}"
                    )
                    if block.get("name") == SEARCH_TOOL:
                        searches.add(block.get("id"))
                case _:
                    text = text_of(block.get("text") or block.get("thinking"))
                    if can_search and LISTED_NAME.search(text):
                        model_input.catalog.append("".join(LISTED_NAME.findall(text)))
                        model_input.presentation = "deferred"
                        text = LISTED_NAME.sub("", text)
                    model_input.overhead.append(text)
        self._add_tools(model_input, tools, loaded)
        return model_input

    def _images(self, content: object) -> list[Image]:
        if not isinstance(content, list):
            return []
        images = []
        for block in content:
            match block:
                case {"type": "image", "source": {"data": str(encoded)}}:
                    images.append(Image(self.provider, encoded))
        return images

    def _add_tools(self, model_input: ModelInput, tools: list[Json], loaded: set[str]) -> None:
        for tool in tools:
            name = str(tool.get("name"))
            # The API keeps a deferred tool from the model until a search result refers to it.
            if tool.get("defer_loading") and name not in loaded:
                continue
            shown = compact(without(tool, *NOT_SHOWN))
            if name.startswith(PREFIX):
                model_input.catalog.append(shown)
                model_input.presentation = model_input.presentation or "direct"
            else:
                model_input.overhead.append(shown)

    def observe(self, response: Response, event: Json) -> str | None:
        body = event.get("message") or event
        response.model = body.get("model") or response.model
        if usage := body.get("usage"):
            # Later events repeat or replace a figure. They never add to it.
            seen = response.usage or Usage()

            def latest(key: str, before: int) -> int:
                return before if usage.get(key) is None else int(usage[key])

            cached = latest("cache_read_input_tokens", seen.cached)
            written = latest("cache_creation_input_tokens", seen.cache_write)
            fresh = latest("input_tokens", seen.input - seen.cached - seen.cache_write)
            response.usage = Usage(
                input=fresh + cached + written,  # here, cached tokens are outside `input_tokens`
                cached=cached,
                cache_write=written,
                output=latest("output_tokens", seen.output),
            )
        response.complete |= event.get("type") in ("message_stop", "message")
        stop_reason = (event.get("delta") or body).get("stop_reason")
        return "refusal" if stop_reason == "refusal" else None

    def tiny(self, request: Json, prompt: str) -> Json:
        # Thinking needs more output than this, and the edits of context need thinking.
        kept = without(request, "system", "tools", "tool_choice", "thinking", "context_management")
        messages = [{"role": "user", "content": prompt}]
        return kept | {"messages": messages, "max_tokens": TINY_OUTPUT_TOKENS}

    def script(self, turn: Turn, number: int, model_input: ModelInput) -> list[Json]:
        if isinstance(turn, Search):
            turn = Call(SEARCH_TOOL, {"query": f"select:{','.join(turn.tools)}"})
        block: Json
        if isinstance(turn, Call):
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": turn.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": compact(turn.args)}
            stop = "tool_use"
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": str(turn)}
            stop = "end_turn"
        usage = {"input_tokens": 0, "output_tokens": 0}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        return [
            {"type": "message_start", "message": {**message, "model": "script", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": stop},
                "usage": {"output_tokens": 0},
            },
            {"type": "message_stop"},
        ]


def _blocks(request: Json) -> Iterator[Json]:
    for message in request.get("messages") or []:
        content = message.get("content")
        yield from content if isinstance(content, list) else [{"text": content}]


def _references(content: Any) -> list[str]:
    """Returns the names of the tools that a search found."""
    if not isinstance(content, list):
        return []
    return [part["tool_name"] for part in content if part.get("type") == "tool_reference"]
