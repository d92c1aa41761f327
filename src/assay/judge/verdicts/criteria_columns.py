"""A cohort's criteria as columns of `trials.csv`, so that the table alone gives its verdicts."""

from dataclasses import asdict, fields

from pydantic import TypeAdapter, ValidationError

from assay.judge.verdicts.criteria import Criteria
from assay.spec.metrics import CLIS
from assay.spec.tables import Row, Table

# Each field of the criteria, by its column.
CRITERIA_COLUMNS = {f"rule_{field.name}": field.name for field in fields(Criteria)}
_CRITERIA = TypeAdapter(Criteria)


def criteria_cells(criteria: Criteria | None) -> list[object]:
    if criteria is None:
        return [None for _ in CRITERIA_COLUMNS]
    return list((asdict(criteria) | {"clients": " ".join(criteria.clients)}).values())


def criteria_in(table: Table, row: Row) -> Criteria | None:
    """Returns the criteria that the row's run applied, if the table has them."""
    if not row["rule_metric"]:
        return None
    # A spreadsheet may have changed the letter case, or the decimal mark.
    cells = {
        name: row[column].lower().replace(",", ".") for column, name in CRITERIA_COLUMNS.items()
    }
    advice = "Restore it, or remove every column that starts with rule_."
    try:
        criteria = _CRITERIA.validate_python(cells | {"clients": cells["clients"].split()})
    except ValidationError as error:
        column = f"rule_{error.errors()[0]['loc'][0]}"
        table.fail(row.line, f"{column} is {row[column]!r}. {advice}")
    shares = (criteria.margin, criteria.tolerance, criteria.max_loss)
    in_range = min(criteria.min_pairs, criteria.candidates) > 0 and all(
        0 <= share < 1 for share in shares
    )
    if not in_range or not criteria.ceiling >= 0 or not set(criteria.clients) <= set(CLIS):
        table.fail(row.line, f"a rule_ column has a value that no study can have. {advice}")
    return criteria
