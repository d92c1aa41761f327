"""Finds the secrets that a server is given, since it may repeat them in a reply."""

import os
import re

from assay.base.secrets import Secrets, Setting, argument_settings

# A study marks such a value by referring to it. A client's settings hold only its name.
ALSO_SECRET = re.compile(r"(?<![a-z])(auth|cookie|jwt|pass|pat)(?![a-z])", re.I)


def secrets_in(command: list[str], http_settings: list[Setting]) -> Secrets:
    secrets = Secrets()
    secrets.learn(http_settings, not_secret=())
    for name, value in [*os.environ.items(), *argument_settings(command), *http_settings]:
        secrets.learn_value(name, value)
        if ALSO_SECRET.search(name):
            for part in re.split(r"[ ;=]", value):  # as in `Bearer X`, or `a=X; b=Y`
                secrets.add(name, part)
    return secrets
