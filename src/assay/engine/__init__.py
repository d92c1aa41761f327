"""Calls the stages in order: through Snakemake for studies, and in one process otherwise."""
