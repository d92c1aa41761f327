"""Rewrites the profiles: `python -m tools.client_profiles [CLI...]`, in the checkout."""

from pathlib import Path

import click

from assay.cost.clients import WORDINGS
from assay.cost.projection.profile import path_of
from assay.spec.metrics import Cli
from tools.client_profiles.measure import Profiler


@click.command()
@click.argument("clis", nargs=-1, type=click.Choice(list(WORDINGS)))
def main(clis: tuple[Cli, ...]) -> None:
    """Measure the profiles of the given CLIs, or of all."""
    for cli in clis or WORDINGS:
        Profiler(Path.cwd(), cli).measure().write(path_of(cli))
        click.echo(f"Wrote {path_of(cli)}")


if __name__ == "__main__":
    main()
