"""Stage: grades to verdicts."""
