"""Gemini CLI."""

import json
import re
from collections.abc import Collection, Iterator

from assay.base.schema import Json
from assay.measure.clients.adapter import A_UUID, UUID, Adapter, Invocation, Setup, guard_hook, only
from assay.measure.clients.guard import REFUSAL
from assay.measure.models.apis.api import SERVER_NAME
from assay.measure.models.apis.gemini import PREFIX, GeminiApi
from assay.measure.receipts.format import Ending, Usage
from assay.spec.config import THINKING_BUDGETS

LONGEST_NAME = 63
READER = "read_file"
SAVED_RESULTS = r"/\.gemini/tmp/[\w-]+/tool-outputs/[\w-]+/[\w-]+\.txt"  # in the profile


class Gemini(Adapter):
    api = GeminiApi()
    transcripts = ".gemini/tmp/*/chats/session-*.jsonl"
    aliases = r"auto(-gemini-[\d.]+)?|pro|flash|flash-lite"
    volatile = {f"(?<=/session-){UUID}": A_UUID}

    def spell(self, tool: str, among: Collection[str] = ()) -> str:
        name = PREFIX + re.sub(r"[^A-Za-z0-9_.:-]", "_", tool)
        return name if len(name) <= LONGEST_NAME else f"{name[:30]}...{name[-30:]}"

    def invoke(self, setup: Setup) -> Invocation:
        client = setup.client
        milliseconds = int(setup.seconds * 1000)
        server = {"command": setup.server[0], "args": setup.server[1:], "trust": True}
        settings: Json = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "mcpServers": {SERVER_NAME: {**server, "timeout": milliseconds}},
        }
        files = {}
        if client.default_tools:
            saved_results = re.escape(setup.home) + SAVED_RESULTS
            # A hook that times out lets the call by, so the trial's own limit must come first.
            hook = guard_hook(READER, saved_results) | {"timeout": 2 * milliseconds}
            settings["hooks"] = {"BeforeTool": [{"matcher": f"^(?!{PREFIX})", "hooks": [hook]}]}
            files[".gemini/policies/assay.toml"] = _policy(saved_results)
        else:
            settings["tools"] = {"core": [f"{PREFIX}*"]}
            settings["experimental"] = {"enableAgents": False}
        if client.effort:
            settings["modelConfigs"] = {"customOverrides": _thinking(client.model, client.effort)}
        env = {
            "GEMINI_API_KEY": setup.key,
            "GOOGLE_GEMINI_BASE_URL": setup.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # it would start Node twice, for a larger heap
            "GEMINI_CLI_SYSTEM_SETTINGS_PATH": f"{setup.home}/none.json",
            "GEMINI_CLI_SYSTEM_DEFAULTS_PATH": f"{setup.home}/none.json",
        }
        files[".gemini/settings.json"] = json.dumps(settings)
        if client.instructions:
            files["system.md"] = client.instructions
            env["GEMINI_SYSTEM_MD"] = f"{setup.home}/system.md"
        return Invocation(["--output-format", "stream-json", "--model", client.model], env, files)

    def follow(self, ending: Ending, event: Json) -> None:
        match event:
            case {"type": "message", "role": "assistant", "content": text}:
                ending.text = (ending.text or "") + text
            case {"type": "tool_use"}:
                ending.text = None
            case {"type": "result", "stats": stats}:
                ending.error = event.get("error", {}).get("message")
                ending.usage = Usage(
                    input=stats["input_tokens"],
                    cached=stats["cached"],
                    output=stats["total_tokens"] - stats["input_tokens"],  # thoughts are only here
                )

    def retain(self, record: Json) -> Iterator[Json]:
        if record.get("type") != "gemini":
            return
        for call in record.get("toolCalls") or ():
            yield {"type": "tool_call", **only(call, "id", "name", "args", "result", "status")}
        if tokens := record.get("tokens"):
            usage = only(tokens, "input", "cached", "output", "thoughts")
            yield {"type": "usage", "response": record["id"], "usage": usage}


def _thinking(model: str, effort: str) -> list[Json]:
    """Google refuses a level for a model of the 2.5 family, and a level together with a budget."""

    def override(matched: str, config: Json) -> Json:
        content = {"generateContentConfig": {"thinkingConfig": config}}
        return {"match": {"model": matched}, "modelConfig": content}

    by_budget = {"thinkingBudget": THINKING_BUDGETS[effort.lower()]}
    by_level = {"thinkingLevel": effort.upper()}
    if re.fullmatch(Gemini.aliases, model):  # either family may answer
        return [override("chat-base-2.5", by_budget), override("chat-base-3", by_level)]
    return [override(model, by_budget if "gemini-2." in model else by_level)]


def _policy(saved_results: str) -> str:
    """Returns rules that keep every tool on offer, and refuse them even if no hook runs."""
    reads_result = rf'\x00"file_path":"{saved_results}"'
    rules: list[Json] = [
        {"toolName": "*", "mcpName": SERVER_NAME, "decision": "allow"},
        {"toolName": READER, "argsPattern": reads_result, "decision": "allow"},
        # A denial with no pattern would take the tools off offer, and so would the default rules.
        {"toolName": "*", "argsPattern": ".", "decision": "deny", "denyMessage": REFUSAL},
        {"toolName": "*", "decision": "ask_user"},
    ]
    lines = []
    for rank, rule in enumerate(rules):
        lines += ["[[rule]]", f"priority = {len(rules) - rank}"]
        lines += [f"{key} = {json.dumps(value)}" for key, value in rule.items()]
    return "\n".join(lines)
