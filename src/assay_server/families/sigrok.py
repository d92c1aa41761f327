"""Logic-analyser recordings, as sigrok-cli decodes them."""

import re
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from assay_server.artifacts import read_artifact
from assay_server.errors import ToolError
from assay_server.evidence import Evidence, Provider, Store
from assay_server.programs import run
from assay_server.tool import Arguments, Tool

PROGRAM = "sigrok-cli"
OPERATION = "decode_signal_recording"
LIMITATIONS = [
    "This decodes stored samples: no hardware was observed, and the sample rate is nominal.",
    "A decoder accepts wrong options, so success does not show that the values are right.",
    "The lines cover only the chosen channels, annotations and page.",
]

# sigrok-cli splits its arguments at these characters, and has no way to escape them.
Word = Annotated[str, Field(pattern=r"^[^:,=\x00]+$")]
Id = Annotated[str, Field(pattern=r"^\w[\w-]*$")]


class Decoded(TypedDict):
    samplerate: int | None
    samples: int | None
    total_lines: int
    next_offset: int | None
    lines: list[str]


class Help(TypedDict):
    provider: Provider
    help: str


class Inspect(Arguments):
    decoder: Id = Field(description="A sigrok protocol decoder, such as uart or i2c.")


class Decode(Inspect):
    path: str = Field(description="A local .sr file.")
    channels: dict[Id, Word] = Field(
        min_length=1, description='The recording\'s channel for each input, such as {"rx": "D0"}.'
    )
    options: dict[Id, Word | int | float] = Field(
        default={}, description='The decoder\'s options, such as {"baudrate": 9600}.'
    )
    annotations: list[Id] = Field(
        default=[], description="Only these annotation classes, such as rx-data. By default, all."
    )
    offset: int = Field(default=0, ge=0, description="Zero-based position of the first line.")
    limit: int | None = Field(default=50, ge=1, description="The most lines, or null for all.")


def _inspect(arguments: Inspect, store: Store) -> Help:
    return Help(provider=_provider(), help=_help(arguments.decoder))


def _decode(arguments: Decode, store: Store) -> Evidence[Decoded]:
    recording = read_artifact(arguments.path)
    # Standard input keeps the artifact's path out of all that sigrok-cli prints.
    source = ("-i", "/dev/stdin")
    shown = _sigrok(*source, "--show", stdin=recording)
    _check_channels(arguments, re.findall(r"^- (.*): logic$", shown, re.MULTILINE))

    settings = (f"{key}={it}" for key, it in (arguments.options | arguments.channels).items())
    flags = ["-P", ":".join([arguments.decoder, *settings]), "--protocol-decoder-samplenum"]
    if arguments.annotations:
        flags += ["-A", f"{arguments.decoder}={':'.join(arguments.annotations)}"]
    lines = _sigrok(*source, *flags, stdin=recording).splitlines()
    end = arguments.offset + (arguments.limit or len(lines))
    return store.retain(
        operation=OPERATION,
        artifact=recording,
        # Only the page is retained, so each page is Evidence of its own.
        parameters=arguments.model_dump(exclude={"path"}),
        provider=_provider(),
        result=Decoded(
            samplerate=_number("Samplerate", shown),
            samples=_number("Logic sample count", shown),
            total_lines=len(lines),
            next_offset=end if end < len(lines) else None,
            lines=lines[arguments.offset : end],
        ),
        limitations=LIMITATIONS,
    )


def _check_channels(arguments: Decode, names: list[str]) -> None:
    """For a channel that is absent or not given, sigrok-cli decodes another and succeeds."""
    required = _help(arguments.decoder).partition("Required channels:")[2].partition("Optional")[0]
    for role in re.findall(r"^- (\S+)", required, re.MULTILINE):
        if role not in arguments.channels:
            raise ToolError("invalid_arguments", f"The decoder needs a channel for {role}.")
    for name in arguments.channels.values():
        if names.count(name) != 1:
            raise ToolError(
                "invalid_arguments",
                f"{names.count(name)} channels are named {name}. "
                f"The recording has: {', '.join(names) or 'none'}.",
            )


def _number(label: str, shown: str) -> int | None:
    found = re.search(rf"^{label}: (\d+)$", shown, re.MULTILINE)
    return int(found[1]) if found else None


def _help(decoder: str) -> str:
    return _sigrok("-P", decoder, "--show")


def _provider() -> Provider:
    return Provider(name=PROGRAM, version=_sigrok("--version").split()[1])


def _sigrok(*flags: str, stdin: bytes = b"") -> str:
    return run(PROGRAM, *flags, package="the sigrok-cli package", stdin=stdin)


TOOLS = [
    Tool(
        name=OPERATION,
        description=(
            "Decode a sigrok recording with one protocol decoder. Each line is an annotation: "
            "its first and last sample, the decoder and a text. Every call decodes the whole "
            "recording again, and returns one page of lines as Evidence."
        ),
        arguments=Decode,
        reply=Evidence[Decoded],
        run=_decode,
    ),
    Tool(
        name="inspect_signal_decoder",
        description="Show a protocol decoder's channels, options and annotation classes.",
        arguments=Inspect,
        reply=Help,
        run=_inspect,
    ),
]
