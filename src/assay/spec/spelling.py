"""Spells values on one line of a calls file, so that they read back as they were."""

import re
import sys
from typing import Any

import yaml

FLOAT = "tag:yaml.org,2002:float"


class Dumper(yaml.SafeDumper):
    """Quotes all but plain words, so that text stays text, and on one line."""

    def text(self, value: str) -> yaml.ScalarNode:
        style = None
        if not re.fullmatch(r"[^\W\d][\w-]*", value) or value.lower() in ("true", "false", "null"):
            style = "'" if '"' in value and value.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", value, style)

    def number(self, value: float) -> yaml.ScalarNode:
        """Writes 1e-07 as JSON does. Our reader refuses the library's 1.0e-07 as ambiguous."""
        return self.represent_scalar(FLOAT, repr(value))


Dumper.add_representer(str, Dumper.text)
Dumper.add_representer(float, Dumper.number)
Dumper.add_implicit_resolver(FLOAT, re.compile(r"-?\de[-+]\d+$"), list("-123456789"))


def flow(value: Any) -> str:
    listed = yaml.dump(
        [value],
        Dumper=Dumper,
        default_flow_style=True,
        allow_unicode=True,
        sort_keys=False,
        width=sys.maxsize,
    )
    return listed.strip()[1:-1]
