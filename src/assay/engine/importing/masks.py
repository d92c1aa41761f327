"""Finds what looks like a secret in a transcript, by its name or its shape.

Nobody declared these, as they do those of `assay.base.secrets`, so each is a guess.
"""

import re
from collections.abc import Iterator
from typing import Any

from assay.base.secrets import MIN_LENGTH, URL_PASSWORDS
from assay.base.spellings import Spelling, spellings
from assay.replies.paths import Steps, leaves
from assay.replies.reply import Reply
from assay.replies.trace.locate import kind_of
from assay.tasks.transcript import Transcript

MASKED = "[masked]"
SHORTEST = 4  # a shorter value is masked under its name, but not looked for elsewhere

_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd|pin|otp)"
_KEY = r"(?:api|access|secret|private|signing|encryption|license|auth|account)[ _-]?key"
_OTHER = rf"{_KEY}|token|secret|credentials?|authorization|(?<![a-z])(?:auth|bearer|jwt)|cookie"
PASSWORD_NAME = re.compile(rf"(?:{_PASSWORD})s?$", re.I)
SECRET_NAME = re.compile(rf"(?:{_OTHER}|{_KEY}s|secrets|cookies)$", re.I)
CURSOR_NAME = re.compile(r"(?:page|paging|pagination|next|continuation|sync)[ _-]?token$", re.I)
# As in `password: x`, `"api_key": "x"`, `--token x` and `the secret is x`.
NAMED = re.compile(
    rf"""(?:{_PASSWORD}|{_OTHER}|(?<![a-z])key)
    (?=(?P<link>[\\"'*`]{{0,3}}[ \t]*[:=]\**|(?:[ ]for[ ]\S{{1,40}})?[ ](?:is|was|to):?(?=\s)|[ ])
    [ \t]*(?:(?:bearer|basic|token)[ ])?
    (?:\\?(?P<quote>["'`])(?P<quoted>[^\n]{{1,500}}?)\\?(?P=quote)|(?P<bare>[^\s&;,"'`\\]{{1,2000}})))""",
    re.I | re.X,
)
SHAPES = re.compile(
    r"""-----BEGIN[ A-Z]*PRIVATE[ ]KEY[ A-Z]*-----[\s\S]*?(?:-----END[ A-Z]*-----|\Z)
    | (?<![\w-])(?:
        eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
      | (?:sk|xox[a-z]|xapp|glpat|pypi)-(?=[\w-]*[A-Z\d])[\w-]{16,}
      | (?:[sr]k_(?:live|test)|gh[pousr]|github_pat|whsec|lin_api|sntry[su])_\w{16,}
      | (?:npm|hf|ntn|secret|shpat)_[A-Za-z\d]{30,}
      | (?:AKIA|ASIA)[A-Z\d]{16}
      | (?:AIza|ya29\.|SG\.)[\w.-]{30,}
    )
    | (?<=hooks\.slack\.com/services/)[\w/]+
    | (?<=[?&]sig=)[\w%+/=-]{16,} | (?<=Signature=)[\w%+/=-]{16,}""",
    re.X | re.A,
)
LONG_WORD = re.compile(r"[\w+/-]{32,}={0,2}", re.A)
# What stands in for a secret, or ends a sentence about one.
NO_VALUE = re.compile(r"[$<{\[(*]|(?:null|none|true|false|string|str)$", re.I)


class Masks:
    """Masks a secret wherever it stands, if any part of the transcript gives it away."""

    def __init__(self, transcript: Transcript) -> None:
        self._secrets: dict[str, list[Spelling]] = {}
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
        data = text.encode(errors="replace")
        here = [secret for secret, _ in _named_in(text)]
        here += SHAPES.findall(text)
        here += [word for word in LONG_WORD.findall(text) if self._is_random(word)]
        secrets = self._secrets | {secret: _spellings(secret) for secret in here}
        for secret in sorted(secrets, key=lambda secret: (-len(secret), secret)):
            if len(secret) < MIN_LENGTH:
                word = re.escape(secret.encode(errors="replace"))
                data = re.sub(rb"(?<![^\W_])%s(?![^\W_])" % word, MASKED.encode(), data)
            for spelling in secrets[secret]:
                if spelling.anchor in data:
                    data = spelling.pattern.sub(MASKED.encode(), data)
        return data.decode()

    def value(self, steps: Steps, value: Any) -> Any:
        """Masks an argument's scalar, which stands at these steps."""
        if any(_is_secret(name, value) for name in steps):
            return MASKED
        if isinstance(value, str):
            return self.text(value)
        return MASKED if self.hides(value) else value

    def hides(self, value: Any) -> bool:
        return self.text(str(value)).count(MASKED) > str(value).count(MASKED)

    def _is_random(self, word: str) -> bool:
        """Tells a key from a path or a long name, whose kinds of character come in longer runs."""
        runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", word)
        is_mixed = all(re.search(kind, word) for kind in ("[a-z]", "[A-Z]", r"\d"))
        return is_mixed and len(runs) > len(word) / 3 and word not in self._ids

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
            if _is_secret(name, value) and not NO_VALUE.fullmatch(str(value)):
                self._add(str(value))
                self._add(re.sub(r"(?i)^(bearer|basic|token) ", "", str(value)))
            elif isinstance(value, str) and len(value) >= MIN_LENGTH:
                self._learn_text(value)
                if LONG_WORD.fullmatch(value) and kind_of(name) and name.lower() != "key":
                    self._ids.add(value)

    def _learn_text(self, text: str) -> None:
        for secret, is_sure in _named_in(text):
            if is_sure:
                self._add(secret)

    def _add(self, secret: str) -> None:
        if len(secret) >= SHORTEST and secret not in self._secrets:
            self._secrets[secret] = _spellings(secret)


def _spellings(secret: str) -> list[Spelling]:
    whole = secret.encode(errors="replace").decode()
    return spellings(whole) if len(whole) >= MIN_LENGTH else []


def _is_secret(name: str | int, value: Any) -> bool:
    if not isinstance(name, str) or isinstance(value, bool) or not isinstance(value, str | int):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    if PASSWORD_NAME.search(words):
        return value != ""
    is_long = len(str(value)) >= MIN_LENGTH or "secret" in words.lower()
    return is_long and bool(SECRET_NAME.search(words)) and not CURSOR_NAME.search(words)


def _named_in(text: str) -> Iterator[tuple[str, bool]]:
    """Yields each value that follows a secret's name, and whether it cannot be a plain word."""
    for pattern in URL_PASSWORDS:
        for found in pattern.finditer(text):
            yield found["password"], not found["password"].isalpha()
    for found in NAMED.finditer(text):
        name, link = found[0].lower(), found["link"]
        value = found["quoted"] or found["bare"].rstrip(".?!)]}*")
        before = text[max(found.start() - 20, 0) : found.end()]
        if not value or NO_VALUE.match(value) or CURSOR_NAME.search(before):
            continue
        has_digit = re.search(r"\d", value) is not None
        is_set = link.rstrip("*").endswith(("=", ":")) or found["quoted"] is not None
        if name == "key":  # mostly an issue's, or an object's in a store
            if has_digit and re.fullmatch(r"[A-Za-z\d]{20,}", value):
                yield value, False
        elif re.match(r"pass\w", name):
            if len(value) >= SHORTEST and (has_digit or is_set or link.endswith("is")):
                yield value, has_digit or found["quoted"] is not None
        elif len(value) >= MIN_LENGTH and (has_digit or (is_set and len(value) >= 2 * MIN_LENGTH)):
            yield value, True
