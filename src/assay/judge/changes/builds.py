"""What names one build and not the other, and so is no change where a reply mentions it."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from assay.base.schema import Json
from assay.replies.reply import Reply, compact

VERSION = re.compile(r"\d+\.\d+\.\d[\w.+-]*")  # a shorter one could be any number


@dataclass(frozen=True)
class Builds:
    names: dict[str, str]
    """What stands in for each of the builds' versions."""

    @classmethod
    def of(cls, versions: Iterable[str | None]) -> Self:
        """Takes the versions that the servers gave."""
        own = {version for version in versions if version and VERSION.fullmatch(version)}
        return cls(dict.fromkeys(own if len(own) > 1 else (), "(version)"))

    def unnamed(self, reply: Reply) -> Reply:
        message = self.unnamed_in(reply.message)
        return reply if message is reply.message else Reply(message)

    def unnamed_in(self, data: Json) -> Json:
        text = whole = compact(data)
        for name in sorted(self.names, key=len, reverse=True):
            if name in text:
                text = re.sub(rf"(?<![\d.]){re.escape(name)}(?!\.?\d)", self.names[name], text)
        return data if text == whole else json.loads(text)
