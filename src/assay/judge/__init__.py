"""From tasks and their cost to grades, verdicts, findings and the decision."""

MAX_REGRESSION = 5.0  # percent
