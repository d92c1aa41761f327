"""The small stages over a whole study, and the files between them."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from assay.base.files import digest_json
from assay.base.paths import RESULTS
from assay.base.schema import Schema
from assay.engine import stages
from assay.engine.workflow import kept
from assay.engine.workflow.kept import Keyed
from assay.engine.workflow.run import Run
from assay.engine.workflow.watch import Listing, Listings, write_watch
from assay.judge.grades.format import Grades
from assay.judge.verdicts.suite import SuiteVerdicts
from assay.prepare.corpus.cache import is_absent
from assay.prepare.oracles.facts import Facts
from assay.spec.cohort import suites_of


class Verdicts(Schema):
    suites: list[SuiteVerdicts]


def find_facts(run: Run, study: str, output: str, threads: int) -> None:
    cases = {cohort.names.case_path: cohort for cohort in run.studies[study]}

    def ask(case: str) -> Facts:
        return Facts(facts=stages.find_facts(cases[case]), oracle=run.keys.facts[case])

    keys = {
        case: f"{run.keys.facts[case]} {is_absent(cohort.root, cohort.case, cohort.artifact)}"
        for case, cohort in cases.items()
    }
    kept.update(output, Keyed[Facts], keys, ask, threads)


def grade(run: Run, study: str, facts_file: str, batches: Iterable[str], output: str) -> None:
    facts = Keyed[Facts].read(facts_file).values
    listings = _read_listings(batches)
    write_watch(run.root, study, listings, run.keys.revision)

    def grade_cohort(path: str) -> Grades:
        cohort = run.cohorts[path]
        found = facts[cohort.names.case_path].facts
        return stages.grade(cohort, found, listings[path].ledger, run.keys.grader[path])

    keys = {}
    for cohort in run.studies[study]:
        path = cohort.names.path
        made_from = facts[cohort.names.case_path], listings[path]
        keys[path] = digest_json([run.keys.judging[path], *map(Schema.declared, made_from)])
    kept.update(output, Keyed[Grades], keys, grade_cohort)


def compare(run: Run, study: str, grades_file: str, output: str) -> None:
    grades = Keyed[Grades].read(grades_file).values
    compared = [cohort for cohort in run.studies[study] if not cohort.probe]
    suites = [
        stages.compare(suite, [grades[cohort.names.path] for cohort in suite])
        for suite in suites_of(compared)
    ]
    Verdicts(suites=suites).write(output)


def report(
    run: Run, grades_files: Iterable[str], verdicts_files: Iterable[str], left_out: list[str]
) -> None:
    grades = [each for file in grades_files for each in Keyed[Grades].read(file).values.values()]
    verdicts = [suite for file in verdicts_files for suite in Verdicts.read(file).suites]
    stages.report(run.root, grades, verdicts, left_out)
    run.report_key.save(run.root)


def by_cohort(
    facts: str, batches: Iterable[str], grades: str, verdicts: str
) -> Iterator[tuple[Path, Schema]]:
    """Yield what a study's files hold, as the targets of its cases and cohorts."""
    ledgers = {path: listing.ledger for path, listing in _read_listings(batches).items()}
    suites = Verdicts.read(verdicts).suites
    folders: dict[str, Mapping[str, Schema]] = {
        "facts": Keyed[Facts].read(facts).values,
        "cohorts": ledgers,
        "grades": Keyed[Grades].read(grades).values,
        "verdicts": {each.path: each for suite in suites for each in suite.comparisons},
    }
    for folder, values in folders.items():
        for path, value in values.items():
            yield RESULTS / folder / f"{path}.json", value


def _read_listings(files: Iterable[str]) -> dict[str, Listing]:
    return {path: each for file in files for path, each in Listings.read(file).cohorts.items()}
