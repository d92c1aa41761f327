"""The libraries whose data decide token counts and dollars."""

from functools import cache
from importlib.metadata import version


@cache
def counting_versions() -> dict[str, str]:
    """Returns the versions of the tokenizer and of the price library, by distribution."""
    return {name: version(name) for name in ("toktok-rs", "genai-prices")}
