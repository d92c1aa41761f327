"""Stage: verdicts to tables and reports."""
