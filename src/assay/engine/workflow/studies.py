"""The small stages over a scope's cohorts, and the files between them."""

from collections.abc import Iterable

from assay.base.files import digest_json
from assay.engine import stages
from assay.engine.workflow import parts
from assay.engine.workflow.parts import Listings, Parts
from assay.engine.workflow.run import Run
from assay.engine.workflow.seals import Seal
from assay.judge.grades.format import Grades
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.suite import SuiteVerdicts
from assay.prepare.corpus.cache import is_absent
from assay.prepare.oracles.facts import Facts
from assay.spec.cohort import suites_of


class Verdicts(Parts[Comparison]):
    suites: list[SuiteVerdicts]


def find_facts(run: Run, scope: str, output: str, seal: Seal, threads: int) -> None:
    cases = {cohort.names.case_path: cohort for cohort in run.scopes[scope]}

    def ask(case: str) -> Facts:
        return Facts(facts=stages.find_facts(cases[case]), oracle=run.keys.facts[case])

    keys = {
        case: f"{run.keys.facts[case]} {is_absent(cohort.root, cohort.case, cohort.artifact)}"
        for case, cohort in cases.items()
    }
    parts.update("facts", Facts, keys, ask, output, seal, threads)


def grade(run: Run, facts_file: str, batches: Iterable[str], output: str, seal: Seal) -> None:
    facts = Parts[Facts].read(facts_file).parts
    ledgers, keys = {}, {}
    for batch in map(Listings.read, batches):
        for path, ledger in batch.parts.items():
            ledgers[path] = ledger
            made_from = facts[run.cohorts[path].names.case_path], ledger, batch.receipts[path]
            keys[path] = digest_json([run.keys.judging[path], *(x.declared() for x in made_from)])

    def grade_cohort(path: str) -> Grades:
        cohort = run.cohorts[path]
        found = facts[cohort.names.case_path].facts
        return stages.grade(cohort, found, ledgers[path], run.keys.grader[path])

    in_order = {path: keys[path] for path in run.cohorts if path in keys}
    parts.update("grades", Grades, in_order, grade_cohort, output, seal)


def compare(run: Run, scope: str, grades_file: str, output: str, seal: Seal) -> None:
    grades = Parts[Grades].read(grades_file).parts
    # A probe has a verdict only when that is asked for.
    compared = [each for each in run.scopes[scope] if not each.probe or each.names.path == scope]
    suites = [
        stages.compare(suite, [grades[cohort.names.path] for cohort in suite])
        for suite in suites_of(compared)
    ]
    comparisons = {each.path: each for suite in suites for each in suite.comparisons}
    parts.leave("verdicts", comparisons, seal)
    Verdicts(parts=comparisons, suites=suites).write(output)


def report(
    run: Run, batches: Iterable[str], grades_files: Iterable[str], verdicts_files: Iterable[str]
) -> None:
    grades = [each for file in grades_files for each in Parts[Grades].read(file).parts.values()]
    verdicts = [suite for file in verdicts_files for suite in Verdicts.read(file).suites]
    stages.report(run.root, grades, verdicts, run.left_out)
    listed = [Listings.read(file).receipts for file in batches]
    run.report_key.save(run.root, {path: mark for each in listed for path, mark in each.items()})
