"""Explains the words that a report has used, and no others."""

import re
from collections.abc import Iterable

# Each is keyed by a pattern for the word.
TERMS = {
    "sdk": "With sdk, a script makes the calls, and no client or model runs.",
    "projected": (
        "Projected: what Claude Code, Codex or Gemini CLI would be billed if its model made just "
        "these calls. A range spans the three."
    ),
    "measured input": "Measured: all that the real client sent to a scripted model.",
    r"(more|fewer) calls?": "Each call resends the whole conversation.",
    "prompt stays": "Much of a task is the client's own prompt, which no server can change.",
    "catalog": "The catalog is the server's tools and instructions, sent with each request.",
    "clipped": "A client clips a large reply, and its model never sees the rest.",
    "(another|other) copy": "A reply can have a text and a structured copy. Clients take one.",
    "unrepeated": "Unrepeated: too few trials ran to tell whether they would give the same again.",
    "facts": "The facts are what the study expects of an answer.",
    "typically": "Typically: in the usual trial. A rare, costly one could undo the saving.",
    "arms?": "An arm is the baseline or the candidate.",
    "pairs?": "A pair is a trial of the baseline and one of the candidate, back to back.",
    "eligible|excluded": "A pair is eligible, and not excluded, if both of its answers are right.",
    "interval": "The interval holds the changes that the trials do not rule out.",
    "cohort": "A cohort is all the trials of one case and candidate.",
    "kept": "Kept: the answer has the baseline's values, which were not checked themselves.",
    "probes?": "A probe is a case whose right result is a refusal.",
}


def terms_in(shown: Iterable[str]) -> list[str]:
    text = "\n".join(shown)
    return [
        meaning
        for word, meaning in TERMS.items()
        if re.search(rf"(?<![\w/-])({word})(?![\w/-])", text, re.IGNORECASE)
    ]
