"""Kinds of value that several of the users' files share."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, TypeAdapter

from assay.base.schema import AnyCase, matching


def shorthand(key: str) -> Callable[[Any], Any]:
    """Lets a plain value stand for a mapping with that one key."""
    return lambda value: value if value is None or isinstance(value, dict) else {key: value}


def _size(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # ByteSize alone would read the start of "4,096 MiB" as 4 bytes.
    if not re.fullmatch(r"\d+(\.\d+)? *([kmgt]i?)?b?", value, re.IGNORECASE):
        raise ValueError("write a size as a number of bytes, or like '4 GiB'.")
    return int(TypeAdapter(ByteSize).validate_python(re.sub(r"(?i)(?<=[kmgti])$", "b", value)))


def _regex(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"broken regular expression: {error}.") from None
    return text


ORACLES = ("wasm", "saz", "uart", "i2c", "dotnet", "apk")  # the built-in ones
BASELINE = "baseline"  # the oracle that takes the baseline at its word
NAME = r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}"  # names become folder names
NAME_ADVICE = "a name has up to 100 letters, digits and _ . + -, and starts with a letter or digit"

Name = Annotated[str, matching(NAME, NAME_ADVICE)]
Sha256 = Annotated[str, AnyCase, matching("[0-9a-f]{64}", "a SHA-256 has 64 hex digits")]
Function = Annotated[str, matching(r".+\.py:\w+", "write it as file.py:function")]
Regex = Annotated[str, AfterValidator(_regex)]
Command = Annotated[list[str], Field(min_length=1)]
Size = Annotated[int, Field(gt=0), BeforeValidator(_size, json_schema_input_type=int | str)]
Url = Annotated[str, matching(r"https?://.+", "a URL starts with http:// or https://", quote=False)]
GitId = Annotated[str, AnyCase, matching("[0-9a-f]{40}", "a git id has 40 hex digits")]


def as_name(text: str) -> str:
    """Replaces the characters that a name cannot have. The result may be empty or too long."""
    return re.sub(r"[^A-Za-z0-9_.+-]+", "-", text).strip("-_.+")
