"""Fits the pipeline to Snakemake. No other part of the library knows its habits."""
