"""Reads the variables that a setting refers to as `${NAME}`."""

import os

from assay.base.errors import AssayError
from assay.base.secrets.declared import REFERENCE


def expand(text: str) -> str:
    return REFERENCE.sub(lambda match: value_of(match[1]), text)


def value_of(variable: str) -> str:
    value = os.environ.get(variable)
    if not value:
        raise AssayError(f"The environment variable {variable} is not set. Export it.")
    return value
