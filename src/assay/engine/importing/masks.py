"""Masks a transcript's secrets in all of it, wherever one part gives them away."""

import re
from typing import Any

from assay.base.secrets import MASKED, Secrets, looks
from assay.replies.paths import Steps, leaves
from assay.replies.reply import Reply
from assay.replies.trace.locate import kind_of
from assay.tasks.transcript import Transcript

SHORTEST = 4  # a shorter value is masked under its name, but not looked for elsewhere


class Masks:
    def __init__(self, transcript: Transcript) -> None:
        self._secrets = Secrets()
        self._ids: set[str] = set()  # they may look random, and are no secrets
        for task in transcript.tasks:
            self._learn_text(task.question)
            self._learn_text(task.answer or "")
            for use in task.uses:
                self._learn_arguments(use.call.args)
                if use.reply:
                    self._learn_reply(use.reply)
                else:
                    self._learn_text(use.shown or "")

    def text(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        spans = [*looks.credentials_in(text, "transcript")]
        spans += [
            (at, end) for at, end in looks.random_words(text) if text[at:end] not in self._ids
        ]
        return self._secrets.hide(looks.replaced(text, spans, lambda _: MASKED), MASKED)

    def value(self, steps: Steps, value: Any) -> Any:
        """Masks an argument's scalar, which stands at these steps."""
        if any(_is_secret(name, value) for name in steps):
            return MASKED
        if isinstance(value, str):
            return self.text(value)
        return MASKED if self.hides(value) else value

    def hides(self, value: Any) -> bool:
        return self.text(str(value)).count(MASKED) > str(value).count(MASKED)

    def _learn_arguments(self, args: Any) -> None:
        """Takes all that stands under a name such as `credentials`, at any depth."""
        self._learn_data(args)
        for steps, value in leaves(args):
            if any(_is_secret(name, value) for name in steps):
                self._add(str(value))

    def _learn_reply(self, reply: Reply) -> None:
        text = f"{reply.text}\n{reply.structured_json}"
        self._learn_text(text)
        for copy in reply.parsed.values():
            self._learn_data(copy.data)

    def _learn_data(self, data: Any) -> None:
        names = {}  # as in {"name": "API_KEY", "value": "x"}
        for steps, value in leaves(data):
            name = next((step for step in reversed(steps) if isinstance(step, str)), "")
            if name.lower() in ("name", "key"):
                names[steps[:-1]] = str(value)
            elif name.lower() == "value":
                name = names.get(steps[:-1], name)
            if _is_secret(name, value):
                self._add(str(value))
                self._add(re.sub(f"^{looks.SCHEME}", "", str(value)))
            elif isinstance(value, str) and len(value) >= looks.LONG:
                self._learn_text(value)
                if kind_of(name) and name.lower() != "key":
                    self._ids.add(value)

    def _learn_text(self, text: str) -> None:
        for start, end in looks.credentials_in(text, "transcript"):
            secret = text[start:end]
            # A plain word may be the next of a sentence, unless it is quoted.
            if not secret.isalpha() or len(secret) >= 2 * looks.LONG or text[start - 1] in "\"'`":
                self._add(secret)

    def _add(self, secret: str) -> None:
        if len(secret) >= SHORTEST:
            self._secrets.add("", secret.encode(errors="replace").decode())


def _is_secret(name: str | int, value: Any) -> bool:
    is_scalar = isinstance(value, str | int) and not isinstance(value, bool)
    return is_scalar and isinstance(name, str) and looks.is_credential(name, str(value))
