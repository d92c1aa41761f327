"""`assay run`."""

import os
import sys

import click

from assay.paths import WORKFLOW


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[SNAKEMAKE ARGUMENTS]")
def run(arguments: tuple[str, ...]) -> None:
    """Run the workspace's studies, and give verdicts.

    Example: assay run --config studies=studies/first-line.yaml
    """
    snakemake = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        "--snakefile",
        str(WORKFLOW / "Snakefile"),
    ]
    os.execv(sys.executable, [*snakemake, *arguments])
