"""Google's generateContent API, as Gemini CLI speaks it."""

from assay.base.schema import Json, without
from assay.measure.models.apis.api import (
    SERVER_NAME,
    TINY_OUTPUT_TOKENS,
    Api,
    Image,
    ModelInput,
    Turn,
    text_of,
)
from assay.measure.receipts.format import Response, Usage
from assay.replies.reply import Call, compact

PREFIX = f"mcp_{SERVER_NAME}_"
POLICY_STOPS = ("SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION")


class GeminiApi(Api):
    endpoint = "https://generativelanguage.googleapis.com"
    provider = "google"
    generates = r"/v1beta/models/[\w.-]+:(streamG|g)enerateContent"
    counts = r"/v1beta/models/[\w.-]+:countTokens"
    key_header = "x-goog-api-key"

    def model_asked(self, path: str, request: Json) -> str:
        return path.rpartition("/")[2].partition(":")[0]

    def dissect(self, request: Json) -> ModelInput:
        model_input = ModelInput(
            overhead=[text_of((request.get("systemInstruction") or {}).get("parts"))]
        )
        for group in request.get("tools") or []:
            for tool in group.get("functionDeclarations") or []:
                ours = str(tool.get("name")).startswith(PREFIX)
                if ours:
                    model_input.catalog.append(compact(tool))
                else:
                    model_input.overhead.append(compact(tool))
        model_input.presentation = "direct" if model_input.catalog else None
        model_input.is_aside = "responseJsonSchema" in (request.get("generationConfig") or {})
        for content in request.get("contents") or []:
            for part in content.get("parts") or []:
                model_input.images += self._images(part)
                if result := part.get("functionResponse"):
                    model_input.results.append("\n".join(map(text_of, result["response"].values())))
                elif call := part.get("functionCall"):
                    model_input.overhead.append(f"{call.get('name')} {compact(call.get('args'))}")
                else:
                    model_input.overhead.append(text_of(part.get("text")))
        return model_input

    def _images(self, part: Json) -> list[Image]:
        match part:
            case {"inlineData": {"mimeType": str(kind), "data": str(encoded)}}:
                return [Image(self.provider, encoded)] if kind.startswith("image/") else []
            case {"functionResponse": {"parts": list(parts)}}:
                return [image for inner in parts for image in self._images(inner)]
        return []

    def observe(self, response: Response, event: Json) -> str | None:
        response.model = event.get("modelVersion") or response.model
        usage = event.get("usageMetadata") or {}
        if "promptTokenCount" in usage:  # each chunk has the totals so far
            response.usage = Usage(
                input=usage["promptTokenCount"] + usage.get("toolUsePromptTokenCount", 0),
                cached=usage.get("cachedContentTokenCount", 0),
                output=usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0),
            )
        reasons = [each.get("finishReason") for each in event.get("candidates") or []]
        response.complete |= any(reasons)
        blocked: str | None = (event.get("promptFeedback") or {}).get("blockReason")
        return blocked or next((reason for reason in reasons if reason in POLICY_STOPS), None)

    def tiny(self, request: Json, prompt: str) -> Json:
        settings = (request.get("generationConfig") or {}) | {"maxOutputTokens": TINY_OUTPUT_TOKENS}
        contents = [{"role": "user", "parts": [{"text": prompt}]}]
        kept = without(request, "systemInstruction", "tools", "toolConfig")
        return kept | {"contents": contents, "generationConfig": settings}

    def script(self, turn: Turn, number: int, model_input: ModelInput) -> list[Json]:
        part: Json = {"text": turn}
        if isinstance(turn, Call):
            part = {"functionCall": {"id": f"call_{number}", "name": turn.tool, "args": turn.args}}
        content = {"role": "model", "parts": [part]}
        return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]
