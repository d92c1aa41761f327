"""How each client words tools and results: one file each. Its sizes are in its profile."""

from assay.cost.clients.claude import ClaudeWording
from assay.cost.clients.codex import CodexWording
from assay.cost.clients.gemini import GeminiWording
from assay.cost.clients.wording import Wording
from assay.spec.metrics import Cli

WORDINGS: dict[Cli, type[Wording]] = {
    "claude": ClaudeWording,
    "codex": CodexWording,
    "gemini": GeminiWording,
}
