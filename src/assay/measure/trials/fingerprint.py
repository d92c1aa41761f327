"""A cohort's fingerprint: the digest of all that is measured."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from assay.base.files import digest_json, publish
from assay.measure.drivers.prompt import prompt
from assay.measure.receipts import loaded
from assay.measure.receipts.cohort_record import read_record, records_in
from assay.measure.receipts.version_1 import first_release_variables
from assay.measure.trials.origin import versions
from assay.prepare.runtimes.programs import identity
from assay.prepare.runtimes.runtime import Runtime
from assay.prepare.runtimes.table import file_table, walk
from assay.spec.cohort import Cohort
from assay.spec.drivers import Driver
from assay.spec.variables import measured_variables

# Raise this when a change to the harness, or to a default, would change what a trial records.
MEASUREMENT_PROTOCOL = 1
# A file in a cohort's folder. It has the fingerprint that this release gives the cohort.
SEEN_AS = "seen-as"


def driver_version(root: Path, driver: Driver) -> str:
    client = driver.client
    if client is None:
        return f"mcp {versions()['mcp']}"
    return f"{identity(root, client.cli)} on {identity(root, 'node')}"


def fixture_files(fixtures: list[Path]) -> list[tuple[Path, list[Path]]]:
    """Returns each fixture with its files."""
    return [(fixture, list(walk(fixture, {"__pycache__"}))) for fixture in fixtures]


def fixture_table(fixtures: list[Path]) -> list[dict[str, str]]:
    return [file_table(fixture.parent, files) for fixture, files in fixture_files(fixtures)]


class CommonParts:
    """The parts that are read from files, and that no case changes. Each is read once."""

    def __init__(self) -> None:
        self._drivers: dict[str, str] = {}
        self._fixtures: dict[str, str] = {}

    def driver_version(self, root: Path, driver: Driver) -> str:
        if driver.name not in self._drivers:
            self._drivers[driver.name] = driver_version(root, driver)
        return self._drivers[driver.name]

    def fixtures(self, cohort: Cohort) -> str:
        """Returns the digest of the study's fixtures."""
        study = cohort.names.study
        if study not in self._fixtures:
            self._fixtures[study] = _digest(cohort.root, fixture_table(cohort.fixtures))
        return self._fixtures[study]


def declared_parts(cohort: Cohort, common: CommonParts | None = None) -> dict[str, str]:
    """Returns digests and not values, since a server's settings may hold a secret."""
    common = common or CommonParts()
    parts = cohort.measured() | {"measurement protocol": MEASUREMENT_PROTOCOL}
    parts["driver version"] = common.driver_version(cohort.root, cohort.driver)
    if cohort.driver.client:
        parts["prompts"] = [prompt(cohort, arm) for arm in cohort.names.arms]
    digests = {name: _digest(cohort.root, value) for name, value in parts.items()}
    return digests | {"fixtures": common.fixtures(cohort)}


def parts(
    cohort: Cohort, runtimes: Mapping[str, Runtime], common: CommonParts | None = None
) -> dict[str, str]:
    """`runtimes` has the runtime of each arm.

    What the servers load is known only once they have run. So a cohort stands while those files
    are as its trials found them, and the one that follows it gets a part which sets it apart.
    """
    known = _known_parts(cohort, runtimes, common)
    outdated = {}
    for folder, record in records_in(cohort.receipts):
        if {**record.parts, loaded.PART: ""} == {**known, loaded.PART: ""}:
            outdated[folder.name] = loaded.changed(cohort.root, folder)
            if not outdated[folder.name]:
                return record.parts
    return known | {loaded.PART: digest_json(outdated)} if outdated else known


def _known_parts(
    cohort: Cohort, runtimes: Mapping[str, Runtime], common: CommonParts | None
) -> dict[str, str]:
    """Returns the parts that are known before any trial.

    The first release saw other variables than this one does. A cohort that it began keeps its
    fingerprint, for as long as they stay as they were when it was first met.
    """
    current = _current_parts(cohort, runtimes, common)
    if not cohort.receipts.exists():
        return current
    known_as = {file.parent.name: file.read_text() for file in cohort.receipts.glob(f"*/{SEEN_AS}")}
    for name, seen in known_as.items():
        if seen == fingerprint(current) and (record := read_record(cohort.receipts / name)):
            return {part: digest for part, digest in record.parts.items() if part != loaded.PART}
    released = current | {
        f"{role} variables": _digest(cohort.root, first_release_variables(cohort.servers[arm]))
        for role, arm in zip(("baseline", "candidate"), cohort.names.arms, strict=True)
    }
    taken = {name for name, seen in known_as.items() if seen != fingerprint(current)}
    if (cohort.receipts / fingerprint(released)).exists() and fingerprint(released) not in taken:
        return released
    if fingerprint(current) in taken:
        return current | {"variables": digest_json("changed")}
    return current


def note_variables(
    cohort: Cohort, runtimes: Mapping[str, Runtime], folder: Path, common: CommonParts
) -> None:
    """Ties a cohort's folder, once it exists, to the present values of its variables."""
    if not folder.exists() or (folder / SEEN_AS).exists():
        return
    if any(each.possible_secrets() or measured_variables(each) for each in cohort.servers.values()):
        with suppress(FileExistsError):
            current = _current_parts(cohort, runtimes, common)
            publish(folder / SEEN_AS, fingerprint(current).encode())


def fingerprint(parts: Mapping[str, str]) -> str:
    return digest_json(parts)[:16]


def _current_parts(
    cohort: Cohort, runtimes: Mapping[str, Runtime], common: CommonParts | None
) -> dict[str, str]:
    return declared_parts(cohort, common) | {
        "baseline runtime": runtimes[cohort.names.baseline].fingerprint,
        "candidate runtime": runtimes[cohort.names.candidate].fingerprint,
    }


def _digest(root: Path, value: object) -> str:
    return _digest_text(str(root), json.dumps(value))


@lru_cache(maxsize=256)  # the cases of a study have most parts in common
def _digest_text(root: str, text: str) -> str:
    workspace = json.dumps(f"{root}/")[1:-1]  # moving it must change nothing
    return digest_json(json.loads(text.replace(workspace, "")))
