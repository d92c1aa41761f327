"""Verdicts for trials that were run elsewhere, from a CSV file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from assay.base.errors import AssayError, suggest
from assay.judge.verdicts.comparison import Circumstances, compare
from assay.judge.verdicts.criteria import Criteria
from assay.judge.verdicts.criteria_columns import criteria_in
from assay.judge.verdicts.pairs import Pair, Result, UncountedPair, on_equal_terms
from assay.judge.verdicts.suite import CasePairs, SuiteVerdicts, compare_cases
from assay.spec.cohort import Names
from assay.spec.drivers import kind_of
from assay.spec.metrics import CLIS, FRACTIONAL, METRICS, TASK_COST, task_usd
from assay.spec.tables import Row, Table, column_name

KEYS = ("case", "pair", "arm")


@dataclass(frozen=True)
class Options:
    """These are the options of `assay compare`. Those given override a table's criteria."""

    metric: str
    baseline: str
    require_plan: bool = False
    min_pairs: int | None = None  # by default that of the row's driver, or else of an agent
    margin: float | None = None
    tolerance: float | None = None
    suite: bool = False  # whether the cases must add up to one total for each candidate


class GroupKey(NamedTuple):
    """Rows that agree in these columns are paired with each other."""

    study: str
    case: str
    driver: str
    cohort: str
    candidate: str

    @property
    def family(self) -> tuple[str, str, str]:
        """The candidates of one family share the chance of an error."""
        return self.study, self.case, self.driver


@dataclass(frozen=True)
class TrialRow:
    row: Row
    result: Result


# Trials by arm, by pair. All keys are casefolded, so names match in any letter case.
Group = dict[str, dict[str, TrialRow]]
SuiteKey = tuple[str, str, str]  # study, driver and candidate


@dataclass(frozen=True)
class Member:
    """Holds one candidate's part in one case."""

    group: Group
    candidate: str
    family: tuple[str, str, str]
    candidates: int  # in the family

    @property
    def row(self) -> Row:
        return _first_row(self.group, self.candidate)


def compare_file(path: Path, options: Options, name: str | None = None) -> list[SuiteVerdicts]:
    """Compares each candidate with the baseline. Errors call the file `name`, if that is given."""
    metric = column_name(options.metric)
    required = [*KEYS, "correct", metric]
    if options.require_plan:
        required.append("plan_followed")
    table = Table(path, required, name)
    groups = _groups(table, metric)

    baseline = options.baseline.strip().casefold()
    baseline_rows = [row for row in table.rows if row["arm"].casefold() == baseline]
    if not baseline_rows:
        hint = suggest(options.baseline, {row["arm"] for row in table.rows})
        table.fail(None, f"no row has the arm '{options.baseline}'. {hint}")
    # A file may hold other studies, with other baselines.
    studies = {row["study"].casefold() for row in baseline_rows}
    groups = {key: group for key, group in groups.items() if key.study in studies}

    suites = _suites(table, groups, baseline)
    if options.suite:
        _check_cases(table, suites)
    verdicts = []
    for members in suites.values():
        by_case = _criteria_by_case(table, members, options)
        cases = []
        for member in members:
            names = Names(
                study=members[0].row["study"] or path.stem,
                case=member.row["case"],
                driver=members[0].row["driver"] or "external",
                baseline=baseline_rows[0]["arm"],
                candidate=members[0].row["arm"],
            )
            cases.append(_case(table, member, names, baseline))
        verdicts.append(_verdicts(cases, by_case, _count(table, members[0].row, "suite_missing")))
    return verdicts


def _verdicts(
    cases: Sequence[CasePairs], by_case: Sequence[Criteria], missing: int
) -> SuiteVerdicts:
    """`missing` counts the cases that broke in their run, and left no row."""
    if len(set(by_case)) > 1 or len({case.names.case for case in cases}) < len(cases):
        alone = [
            compare(case.names, case.pairs, case.uncounted, criteria, case.circumstances)
            for case, criteria in zip(cases, by_case, strict=True)
        ]
        return SuiteVerdicts(comparisons=alone)
    stopped = Circumstances(stopped="The run stopped a cohort before its first pair.")
    unnamed = [
        CasePairs(cases[0].names.model_copy(update={"case": f"missing case {n}"}), [], (), stopped)
        for n in range(1, missing + 1)
    ]
    found = compare_cases([*cases, *unnamed], by_case[0])
    return SuiteVerdicts(comparisons=found.comparisons[: len(cases)], suite=found.suite)


def _check_cases(table: Table, suites: dict[SuiteKey, list[Member]]) -> None:
    """A total takes each case once. One that a candidate lacks may be where it crashed."""
    if not suites:
        table.fail(None, "it has no candidate's trial to add up. Add their rows.")
    everyone = {member.family: member.row for members in suites.values() for member in members}
    for (study, driver, _), members in suites.items():
        arm = members[0].row["arm"]
        seen = set()
        for member in members:
            if member.family in seen:
                problem = f"{member.row['case']} is there for a second cohort of '{arm}'"
                table.fail(member.row.line, f"{problem}. Keep one, or give it its own study.")
            seen.add(member.family)
        if "suite_missing" in table.headings:  # a run's own table counts such cases itself
            continue
        for family, row in everyone.items():
            if (family[0], family[2]) == (study, driver) and family not in seen:
                problem = f"{row['case']} has no row for '{arm}', so its total would leave it out"
                table.fail(row.line, f"{problem}. Add the rows, or remove the case.")


def _case(table: Table, member: Member, names: Names, baseline: str) -> CasePairs:
    row = member.row
    pairs, uncounted = _pairs(table, member.group, baseline, member.candidate)
    # A total takes each case's first pairs, which must not depend on how the rows were sorted.
    pairs.sort(key=lambda pair: (isinstance(pair.number, str), pair.number))
    damaged = bool(table.truth(row, "cohort_damaged"))
    uncounted = [replace(pair, damaged=damaged) for pair in uncounted]
    stopped = table.truth(row, "cohort_stopped")
    circumstances = Circumstances(
        fingerprint=row["cohort"] or None,
        stopped="The run stopped this cohort early." if stopped else None,
        damaged=["a damaged receipt"] if damaged else [],
        contended=bool(table.truth(row, "contended")),
    )
    return CasePairs(names, pairs, uncounted + _lost_pairs(table, row), circumstances)


def _criteria_by_case(table: Table, members: Sequence[Member], options: Options) -> list[Criteria]:
    """Returns each member's criteria. A total needs them all to be the same."""
    if not options.suite:
        return [_criteria(table, member, _priced_clients([member]), options) for member in members]
    clients = _priced_clients(members)
    by_case = [_criteria(table, member, clients, options) for member in members]
    for member, criteria in zip(members, by_case, strict=True):
        if criteria != by_case[0]:
            table.fail(
                member.row.line,
                f"its rule_ columns differ from those of row {members[0].row.line}. "
                "Give it its own study, or remove every column that starts with rule_.",
            )
    return by_case


def _criteria(table: Table, member: Member, clients: tuple[str, ...], options: Options) -> Criteria:
    metric = column_name(options.metric)
    criteria = criteria_in(table, member.row)
    if criteria is None:
        kind = kind_of(member.row["driver"])
        criteria = Criteria(
            metric,
            kind.min_pairs,
            candidates=member.candidates,
            clients=clients,
            scripted=kind.scripted,
            claims_total=options.suite,
        )
    # Task cost goes before the run's own metric, if it did in the run, and before no other.
    as_in_the_run = criteria.task_first and metric == criteria.metric
    return replace(
        criteria,
        metric=metric,
        min_pairs=options.min_pairs or criteria.min_pairs,
        margin=criteria.margin if options.margin is None else options.margin,
        tolerance=criteria.tolerance if options.tolerance is None else options.tolerance,
        require_plan=options.require_plan or criteria.require_plan,
        ceiling=criteria.ceiling
        if metric == criteria.metric
        else 0,  # it is in that metric's units
        task_first=as_in_the_run or (metric == TASK_COST and bool(criteria.clients)),
    )


def _suites(
    table: Table, groups: dict[GroupKey, Group], baseline: str
) -> dict[SuiteKey, list[Member]]:
    families: dict[tuple[str, str, str], list[tuple[Group, str]]] = {}
    for key, group in groups.items():
        arms = dict.fromkeys(arm for pair in group.values() for arm in pair)
        candidates = [(group, arm) for arm in arms if arm != baseline]
        if not candidates and "counted" not in table.headings:
            table.fail(_first_row(group, baseline).line, "its case has no candidate. Add its rows.")
        families.setdefault(key.family, []).extend(candidates)
    suites: dict[SuiteKey, list[Member]] = {}
    for family, found in families.items():
        study, _, driver = family
        count = len({arm for _, arm in found})
        for group, arm in found:
            suites.setdefault((study, driver, arm), []).append(Member(group, arm, family, count))
    return suites


def _groups(table: Table, primary: str) -> dict[GroupKey, Group]:
    columns = {primary: _costs(table, primary)}
    for metric in METRICS:
        if metric in table.headings and metric != primary:
            with suppress(AssayError):  # it would only be shown beside the verdict
                columns[metric] = _costs(table, metric)

    groups: dict[GroupKey, Group] = {}
    for index, row in enumerate(table.rows):
        for column in KEYS:
            if not row[column]:
                table.fail(row.line, f"its {column} is empty. Fill it in, or remove the row.")
        if table.truth(row, "probe"):
            continue
        key = GroupKey(*(row[column].casefold() for column in GroupKey._fields))
        pair = groups.setdefault(key, {}).setdefault(_pair_name(row), {})
        arm = row["arm"].casefold()
        if arm in pair:
            table.fail(
                row.line,
                f"it repeats the trial in row {pair[arm].row.line}. "
                "Remove one, or give it its own pair.",
            )
        metrics = {metric: costs[index] for metric, costs in columns.items()}
        pair[arm] = TrialRow(row, _result(table, row, metrics))
    return groups


def _costs(table: Table, metric: str) -> list[int | float | None]:
    costs = table.numbers(metric, _is_whole(metric), METRICS)
    for row, cost in zip(table.rows, costs, strict=True):
        if cost and cost < 0:
            table.fail(row.line, f"{metric} is {row[metric]!r}. Write a cost of zero or more.")
    return costs


def _result(table: Table, row: Row, metrics: dict[str, int | float | None]) -> Result:
    total = metrics.get("input_tokens")
    cached = metrics.get("cached_input_tokens")
    if total is not None and cached is not None and cached <= total:
        metrics.setdefault("uncached_input_tokens", total - cached)
    bounded = row["lower_bound_of"].casefold().split()
    if not bounded and table.truth(row, "lower_bound"):  # in tables that version 0.1 wrote
        bounded = list(metrics)
    return Result(
        correct=table.truth(row, "correct"),
        metrics=on_equal_terms(metrics),
        plan_followed=table.truth(row, "plan_followed"),
        fault=f"row {row.line}",
        methods={"cpu_seconds": row["method"], "peak_bytes": row["peak_method"] or row["method"]},
        lower_bounds=dict.fromkeys(bounded, "its row says so"),
    )


def _pairs(
    table: Table, group: Group, baseline_arm: str, candidate_arm: str
) -> tuple[list[Pair], list[UncountedPair]]:
    pairs = []
    uncounted = []
    for name, trials in group.items():
        number = int(name) if name.isdecimal() else name
        baseline = trials.get(baseline_arm)
        candidate = trials.get(candidate_arm)
        if baseline and candidate and _counts(table, baseline) and _counts(table, candidate):
            order = {"1": True, "2": False}.get(baseline.row["position"])
            host = baseline.row["host"]
            pairs.append(Pair(number, baseline.result, candidate.result, order, host))
        elif "counted" in table.headings:  # Assay's own table keeps the halves of replaced pairs
            before = baseline.result if baseline else None
            after = candidate.result if candidate else None
            uncounted.append(
                UncountedPair(number, "it does not count", before, after, replaced=False)
            )
        else:
            missing = candidate_arm if baseline else baseline_arm
            row = (baseline or candidate or next(iter(trials.values()))).row
            table.fail(
                row.line,
                f"pair {name} of {row['case']} has no row for '{missing}'. "
                "Add it, or remove the pair.",
            )
    return pairs, uncounted


def _lost_pairs(table: Table, row: Row) -> list[UncountedPair]:
    """A candidate's trial whose receipt is lost has no row, but may have failed."""
    lost = UncountedPair("?", "a receipt is lost", None, None, replaced=False, candidate_lost=True)
    return [lost for _ in range(_count(table, row, "cohort_lost"))]


def _count(table: Table, row: Row, column: str) -> int:
    count = row[column].removesuffix(".0") or "0"
    if not re.fullmatch(r"[0-9]{1,5}", count):
        table.fail(row.line, f"{column} is {row[column]!r}. Write a whole number below 100,000.")
    return int(count)


def _priced_clients(members: Sequence[Member]) -> tuple[str, ...]:
    pairs = [pair for member in members for pair in member.group.values()]
    rows = [trial.row for pair in pairs for trial in pair.values()]
    return tuple(cli for cli in CLIS if any(row[task_usd(cli)] for row in rows))


def _counts(table: Table, trial: TrialRow) -> bool:
    return table.truth(trial.row, "counted") is not False


def _pair_name(row: Row) -> str:
    """Spreadsheets turn 1 into 01 or 1.0."""
    name = row["pair"].casefold().removesuffix(".0")
    if name.isdecimal():
        return name.lstrip("0") or "0"
    return name


def _first_row(group: Group, arm: str) -> Row:
    return next(pair[arm].row for pair in group.values() if arm in pair)


def _is_whole(metric: str) -> bool | None:
    if metric.endswith(("tokens", "bytes")):
        return True
    return metric not in FRACTIONAL if metric in METRICS else None
