"""How each client words tools and results: one file each. Its sizes are in its profile."""

from assay.cost.clients.claude import Claude
from assay.cost.clients.codex import Codex
from assay.cost.clients.gemini import Gemini
from assay.cost.clients.wording import Wording
from assay.spec.metrics import Cli

WORDINGS: dict[Cli, type[Wording]] = {"claude": Claude, "codex": Codex, "gemini": Gemini}
