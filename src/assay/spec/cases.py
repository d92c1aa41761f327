"""Cases from a file: CSV, JSON Lines, `evaluation.xml` or a calls file."""

import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from assay.base.errors import AssayError, some_of, warn
from assay.base.files import read_text
from assay.base.schema import Json
from assay.spec import evaluation
from assay.spec.calls import STUDY_DEFAULTS, parse_calls, study_cases
from assay.spec.document import MAX_BYTES, Ambiguous, Document, plain_value
from assay.spec.plans.templates import attributes_of, is_template
from assay.spec.study import Study
from assay.spec.tables import Row, Table

FIELDS = ("name", "artifact", "refusal")
TASK = ("question", "plan", "answer")
COLUMN = re.compile(
    r"(?:(expect|params)\s*\.\s*)?(.+?)(?:\s*:\s*(text|number))?", re.IGNORECASE | re.DOTALL
)
# What a spreadsheet puts in a cell, in place of what was typed.
RESPELT_DATE = re.compile(
    r"\d\d?[.-]\d\d?[.-]\d{4}|\d{1,4}/\d\d?/\d{1,4}|\d\d?[ -][A-Z][a-z]{2}[ -]\d{2,4}"
)
FORMULA_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
TOTALS = ("total", "totals", "sum")
# A cell with one of these gives empty text, or no value, on purpose.
EMPTY = "<empty>"
NO_FACT = "<no fact>"


def study_with_cases(root: Path, document: Document, name: str) -> Study:
    """Parses a study whose cases are in the file `name`."""
    path = root / name
    if not path.is_file():
        document.fail(("cases",), f"there is no file '{name}'. Paths start at the workspace.")
    if path.stat().st_size > MAX_BYTES:
        raise AssayError(f"{name}: the file is over {MAX_BYTES >> 20} MiB. Split it.")

    def parse(cases: Collection[tuple[int, Json]]) -> Study:
        document.graft("cases", name, cases)
        return document.parse(Study)

    if name.lower().endswith((".yaml", ".yml")):
        return _with_calls(document, Document(root, name))
    if name.lower().endswith((".jsonl", ".ndjson")):
        return parse(_from_lines(path, name).items())
    if name.lower().endswith(".xml"):
        study = parse(evaluation.read_pairs(path, name))
        evaluation.set_defaults(study)
        return study
    table = Table(path, ["name"], name)
    study = parse(_from_table(table, has_question="question" in document.value).items())
    _respell(study, table)
    return study


def _with_calls(document: Document, file: Document) -> Study:
    cases = parse_calls(file)
    if skipped := [name for name, calls in cases.items() if calls.skip]:
        warn(f"{file.name}: marked `skip`, and so in no figure of the study: {some_of(skipped)}.")
    chosen = {name: calls for name, calls in cases.items() if not calls.skip}
    if not chosen:
        file.fail((), "there is no case to run. Add one, or remove a `skip`.")
    document.value = STUDY_DEFAULTS | document.value
    document.graft_entries("cases", file, study_cases(chosen))
    return document.parse(Study)


def _from_table(table: Table, has_question: bool) -> dict[int, Json]:
    """`has_question` is about the study. If it has one, a column such as `plan` is a parameter."""
    if len(table.rows) > 1 and table.rows[-1]["name"].casefold() in TOTALS:
        table.fail(
            table.rows[-1].line, "this looks like a row of totals. Remove it, or rename the case."
        )
    cases: dict[int, Json] = {
        row.line: {field: row[field] for field in FIELDS if row[field]} for row in table.rows
    }
    for column, heading in table.headings.items():
        parts = COLUMN.fullmatch(heading)
        if column in FIELDS or not parts:
            continue
        key = re.sub(r"^case\s*\.\s*", "", parts[2].lower())
        if key in TASK and not parts[1] and (key != parts[2].lower() or not has_question):
            _add_task_column(table, column, key, cases)
            continue
        group = (parts[1] or "params").lower()
        key = parts[2]
        kind = (parts[3] or "").lower()
        for row, value in zip(table.rows, _values(table, column, kind), strict=True):
            cell = row[column].casefold()
            if cell not in ("", NO_FACT):
                cases[row.line].setdefault(group, {})[key] = "" if cell == EMPTY else value
        if group == "expect":
            _warn_of_empty_cells(table, column)
        elif not parts[1] and column.startswith("expect"):
            table.fail(
                None,
                f"no answer would be checked against the column '{heading}'. "
                f"Head it 'expect.NAME' for a fact, or 'params.{heading}' for a parameter.",
            )
    return cases


def _add_task_column(table: Table, column: str, key: str, cases: dict[int, Json]) -> None:
    heading = table.headings[column]
    for row in table.rows:
        cell = row[column]
        if not cell:
            continue
        if key in cases[row.line]:
            table.fail(row.line, f"two columns give the {key}. Remove one.")
        # A line break in a cell must not change a prompt with the way that the file was saved.
        value: Any = cell.replace("\r\n", "\n")
        if key != "question" and (cell.startswith("[") or re.match(r"\{[^{%]", cell)):
            try:
                value = json.loads(cell, object_pairs_hook=_no_repeats)
            except (ValueError, RecursionError) as error:
                table.fail(row.line, f"{heading} is not JSON: {error}. Mend it.")
        elif key == "answer" and not is_template(cell):
            table.fail(
                row.line,
                f"{heading} must be a JSON object of templates, which reads the replies. "
                "For the right answer, head the column 'expect.answer'.",
            )
        cases[row.line][key] = value


def _warn_of_empty_cells(table: Table, column: str) -> None:
    lines = [row.line for row in table.rows if not row[column]]
    if lines:
        warn(
            f"{table.name}, {'rows' if len(lines) > 1 else 'row'} {some_of(lines)}: "
            f"{table.headings[column]} is empty, so it gives no fact to check there. Fill it in, "
            f"or write {EMPTY} for empty text, or {NO_FACT} to leave the fact out on purpose."
        )


def _respell(study: Study, table: Table) -> None:
    """Give the names from a table's headings the letter case that the study uses."""
    settings = study.model_dump(exclude={"cases": {"__all__": {"params", "expect"}}})
    params = attributes_of("params", settings)
    facts = attributes_of("facts", settings)
    answers = [arm.answer for arm in study.arms.values()] + [case.answer for case in study.cases]
    facts.update(*(answer for answer in answers if isinstance(answer, dict)))
    param_spellings = _spellings(params)
    fact_spellings = _spellings(facts)
    for case in study.cases:
        case.params = _spelt(case.params, params, param_spellings)
        case.expect = _spelt(case.expect, facts, fact_spellings)
    if "question" not in study.model_fields_set:
        return
    for column in TASK:
        if column in table.headings and column not in param_spellings:
            warn(
                f"{table.name}: the column '{table.headings[column]}' is read as a parameter, "
                f"which no template uses. Head it 'case.{column}' for each case's own, or "
                f"'params.{column}'."
            )


def _spellings(used: set[str]) -> dict[str, str]:
    return {name.casefold(): name for name in sorted(used)}


def _spelt(values: Json, used: set[str], spellings: dict[str, str]) -> Json:
    return {
        key if key in used else spellings.get(key.casefold(), key): value
        for key, value in values.items()
    }


def _values(table: Table, column: str, kind: str) -> Sequence[Any]:
    if kind == "number":
        # A mark for a missing value, such as #N/A, must not become the fact that an answer is null.
        return table.numbers(column, whole=None, blanks=("", "null", NO_FACT))
    return [row[column] if kind == "text" else _typed(table, row, column) for row in table.rows]


def _typed(table: Table, row: Row, column: str) -> Any:
    """Reads a cell as a study file would read it, and with JSON for lists and objects."""
    cell = row[column]
    heading = table.headings[column]
    value = plain_value(cell)
    # Where commas do not part cells, a dot before three digits may group thousands.
    marks = ",." if table.delimiter != "," and re.search(r"\.\d{3}$", cell) else ","
    if isinstance(value, Ambiguous) or re.fullmatch(rf"-?\d[\d.]*([{marks}]\d+)+(\.\d+)?", cell):
        table.fail(
            row.line,
            f"{heading} is {cell}, which could be read in two ways. "
            f"Head the column '{heading}:text' or '{heading}:number'.",
        )
    if RESPELT_DATE.fullmatch(cell) or FORMULA_ERROR.fullmatch(cell):
        table.fail(
            row.line,
            f"{heading} is {cell}, which a spreadsheet may have put there. "
            f"Type the value again, or head the column '{heading}:text'.",
        )
    try:
        return json.loads(cell) if cell.startswith(("[", "{")) else value
    except (ValueError, RecursionError):
        table.fail(
            row.line, f"{heading} is not JSON. Mend it, or head the column '{heading}:text'."
        )


def _no_repeats(pairs: list[tuple[str, Any]]) -> Json:
    mapping = dict(pairs)
    if len(mapping) != len(pairs):
        raise ValueError("a key is repeated")
    return mapping


def _from_lines(path: Path, name: str) -> dict[int, Json]:
    cases = {}
    for number, line in enumerate(read_text(path, name, "JSON Lines").split("\n"), 1):
        try:
            if line.strip():
                cases[number] = json.loads(line, object_pairs_hook=_no_repeats)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", error)
            raise AssayError(
                f"{name}:{number}: {problem}. Write one JSON object on each line."
            ) from None
    return cases
