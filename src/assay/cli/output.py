"""What `--json` prints."""

import json

import click

from assay.base.secrets import masked_json


def echo_json(value: object) -> None:
    click.echo(json.dumps(masked_json(value), indent=1))
