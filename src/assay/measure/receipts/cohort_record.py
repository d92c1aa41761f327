"""`cohort.json`: what a cohort's fingerprint was made of."""

from contextlib import suppress
from pathlib import Path

from assay.base.files import publish
from assay.base.schema import Schema
from assay.prepare.runtimes.runtime import Runtime

FILE = "cohort.json"


class CohortRecord(Schema):
    parts: dict[str, str]
    """The digest of each thing that is measured."""
    driver: str
    """The version of the SDK, or of the CLI."""
    runtimes: dict[str, Runtime]
    """The runtime of each arm."""

    def changes(self, parts: dict[str, str]) -> list[str]:
        """Returns the names of those parts that differ from this record's."""
        return [name for name, digest in parts.items() if self.parts.get(name) != digest]

    def publish(self, cohort: Path) -> None:
        """Writes the record, unless another block of the cohort already has."""
        with suppress(FileExistsError):
            publish(cohort / FILE, self.model_dump_json(indent=1).encode())


def read_record(cohort: Path) -> CohortRecord | None:
    """Returns None if the record is missing or damaged, which `assay verify` reports."""
    try:
        return CohortRecord.read(cohort / FILE)
    except (OSError, ValueError):
        return None


def records_in(receipts: Path) -> list[tuple[Path, CohortRecord]]:
    """Returns the folder and record of each fingerprint that a cohort has had, newest first."""
    files = sorted(receipts.glob(f"*/{FILE}"), key=lambda file: file.stat().st_mtime, reverse=True)
    found = [(file.parent, read_record(file.parent)) for file in files]
    return [(folder, record) for folder, record in found if record]
