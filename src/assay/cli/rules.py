"""`assay rules`."""

import json

import click


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def rules(as_json: bool) -> None:
    """List the rules that make findings, each with its level.

    `fail` exits with 1, `review` with 3, `broken` with 4 and `note` with 0.

    Example: assay rules
    """
    from assay.judge.rules import all_rules

    listed = all_rules().values()
    if as_json:
        rows = [
            {"rule": each.name, "level": each.level, "meaning": each.meaning} for each in listed
        ]
        click.echo(json.dumps(rows, indent=1))
    else:
        click.echo("\n".join(f"{each.name} ({each.level})\n  {each.meaning}" for each in listed))
