"""All of a session's Evidence at once: returned, or saved to a file."""

from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import Field
from typing_extensions import TypedDict

from assay_server.errors import ToolError
from assay_server.evidence import Evidence, Json, Store, canonical
from assay_server.tool import Arguments, Tool


class Bundle(TypedDict):
    evidence: list[Evidence[Json]]


class Exported(TypedDict):
    path: str
    sha256: str
    bytes: int
    evidence_ids: list[str]


class Export(Arguments):
    path: str = Field(pattern=r"^[^\x00]+$", description="A new file in an existing folder.")


def _get(arguments: Arguments, store: Store) -> Bundle:
    return Bundle(evidence=store.all())


def _export(arguments: Export, store: Store) -> Exported:
    bundle = _get(arguments, store)
    content = canonical(bundle)
    try:
        _create(Path(arguments.path), content)
    except FileExistsError:
        raise ToolError("file_exists", "That file exists. Choose another path.") from None
    except OSError as error:
        raise ToolError("unwritable_file", f"Cannot write the file: {error.strerror}.") from None
    return Exported(
        path=arguments.path,
        sha256=sha256(content).hexdigest(),
        bytes=len(content),
        evidence_ids=[evidence["evidence_id"] for evidence in bundle["evidence"]],
    )


def _create(path: Path, content: bytes) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except OSError:
        path.unlink()  # Half a bundle would block the next attempt.
        raise


TOOLS: list[Tool[Any]] = [
    Tool(
        name="get_evidence_bundle",
        description=(
            "Return all the Evidence that this session retains, complete. It can be megabytes; "
            "past 10 MiB the reply is an error."
        ),
        arguments=Arguments,
        reply=Bundle,
        run=_get,
    ),
    Tool(
        name="export_evidence_bundle",
        description=(
            "Save all the Evidence that this session retains to a new JSON file, and return the "
            "file's size and digest. Never overwrites a file."
        ),
        arguments=Export,
        reply=Exported,
        run=_export,
        read_only=False,
    ),
]
