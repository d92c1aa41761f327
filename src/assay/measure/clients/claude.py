"""Claude Code."""

import json
import re
from collections.abc import Collection, Iterator

from assay.base.schema import Json
from assay.measure.clients.adapter import A_UUID, UUID, Adapter, Invocation, Setup, guard_hook, only
from assay.measure.models.apis.anthropic import PREFIX, SEARCH_TOOL, AnthropicApi
from assay.measure.models.apis.api import SERVER_NAME
from assay.measure.receipts.format import Ending, Usage

TOOL_KEYS = ("type", "id", "name", "input", "tool_use_id", "content", "is_error")
USAGE = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")


class Claude(Adapter):
    api = AnthropicApi()
    transcripts = ".claude/projects/*/*.jsonl"
    aliases = r"(default|best|sonnet|opus|opusplan|haiku)(\[1m\])?"
    volatile = {
        UUID + "(?=/tool-results/)": A_UUID,
        r"(/tool-results/mcp-[\w-]+-)[a-z]{12}\b": r"\1dnekselfnttr",
        r"(/tool-results/mcp-[\w-]+-blob-)\d+-[a-z\d]+": r"\g<1>1798285971913-f7crdw",
    }

    def spell(self, tool: str, among: Collection[str] = ()) -> str:
        return PREFIX + spelt(tool)

    def invoke(self, setup: Setup) -> Invocation:
        client = setup.client
        milliseconds = str(int(setup.seconds * 1000))
        args = ["-p", "--output-format", "stream-json", "--verbose", "--model", client.model]
        args += ["--mcp-config", f"{setup.home}/mcp.json", "--strict-mcp-config"]
        args += ["--setting-sources", "", "--allowedTools", f"mcp__{SERVER_NAME}"]
        args += ["--permission-mode", "dontAsk"]
        if client.default_tools:
            args += ["--tools", "default", "--settings", json.dumps(_confinement(setup.home))]
        else:
            args += ["--tools", ""]
        if client.effort:
            args += ["--effort", client.effort]
        if client.instructions:
            args += ["--system-prompt", client.instructions]
            if not client.default_tools:
                args.append("--bare")  # it drops hooks, and most of the default tools
        env = {
            "CLAUDE_CONFIG_DIR": f"{setup.home}/.claude",
            "ANTHROPIC_API_KEY": setup.key,
            "ANTHROPIC_BASE_URL": setup.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",  # telemetry and updates
            "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "MCP_TIMEOUT": milliseconds,
            "MCP_TOOL_TIMEOUT": milliseconds,
        }
        server = {"command": setup.server[0], "args": setup.server[1:]}
        return Invocation(
            args, env, {"mcp.json": json.dumps({"mcpServers": {SERVER_NAME: server}})}
        )

    def follow(self, ending: Ending, event: Json) -> None:
        # `assistant` events repeat usage for each block, with the output count of the first.
        if event.get("type") == "result":
            text = str(event.get("result") or event.get("subtype"))
            failed = event.get("is_error")
            ending.text = None if failed else text
            ending.error = text if failed else None
            fresh, cached, written, output = (event["usage"].get(key) or 0 for key in USAGE)
            total = fresh + cached + written
            ending.usage = Usage(input=total, cached=cached, cache_write=written, output=output)

    def retain(self, record: Json) -> Iterator[Json]:
        if record.get("type") not in ("assistant", "user"):
            return
        message = record["message"]
        if isinstance(message["content"], list):
            for block in message["content"]:
                if block["type"] in ("tool_use", "tool_result"):
                    yield only(block, *TOOL_KEYS)
        if "usage" in message:
            yield {
                "type": "usage",
                "response": message["id"],
                "usage": only(message["usage"], *USAGE),
            }


def _confinement(home: str) -> Json:
    """Returns settings that refuse the client's own tools, and yet leave them on offer."""
    saved_results = re.escape(home) + r"/\.claude/projects/[\w-]+/[\w-]+/tool-results/[\w-]+\.\w+"
    hook = guard_hook("Read", saved_results) | {"onFailure": "block"}
    return {
        "hooks": {"PreToolUse": [{"matcher": f"^(?!{PREFIX}|{SEARCH_TOOL}$)", "hooks": [hook]}]},
        "permissions": {
            # Edit looks into a file before any hook runs, and its errors tell what it saw.
            "deny": ["Edit(//**)"],
            # These need no approval, and a host's managed settings can turn hooks off.
            "ask": ["Bash", "Monitor", "Agent", "Workflow", "Skill", "Read(./**)"],
        },
    }


def spelt(name: str) -> str:
    """Returns the name of a server or a tool as Claude Code gives it to a model."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
