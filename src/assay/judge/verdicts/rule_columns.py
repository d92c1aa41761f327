"""A cohort's rule as columns of `trials.csv`, so that the table alone gives the run's verdicts."""

from dataclasses import asdict, fields

from pydantic import TypeAdapter, ValidationError

from assay.judge.verdicts.rule import Rule
from assay.spec.metrics import CLIS
from assay.spec.tables import Row, Table

# Each field of the rule, by its column.
RULE_COLUMNS = {f"rule_{field.name}": field.name for field in fields(Rule)}
_RULE = TypeAdapter(Rule)


def rule_cells(rule: Rule | None) -> list[object]:
    if rule is None:
        return [None for _ in RULE_COLUMNS]
    return list((asdict(rule) | {"clients": " ".join(rule.clients)}).values())


def rule_in(table: Table, row: Row) -> Rule | None:
    """Returns the rule that the row's run applied, if the table has it."""
    if not row["rule_metric"]:
        return None
    # A spreadsheet may have changed the letter case, or the decimal mark.
    cells = {name: row[column].lower().replace(",", ".") for column, name in RULE_COLUMNS.items()}
    advice = "Restore it, or remove every column that starts with rule_."
    try:
        rule = _RULE.validate_python(cells | {"clients": cells["clients"].split()})
    except ValidationError as error:
        column = f"rule_{error.errors()[0]['loc'][0]}"
        table.fail(row.line, f"{column} is {row[column]!r}. {advice}")
    shares = (rule.margin, rule.tolerance, rule.max_loss)
    in_range = min(rule.min_pairs, rule.candidates) > 0 and all(0 <= share < 1 for share in shares)
    if not in_range or not rule.ceiling >= 0 or not set(rule.clients) <= set(CLIS):
        table.fail(row.line, f"a rule_ column has a value that no study can have. {advice}")
    return rule
