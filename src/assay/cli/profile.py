"""`assay profile`."""

import shutil
from pathlib import Path

import click

from assay.cli.output import echo_json


@click.command()
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path)
)
@click.option("--server", metavar="NAME", help="Show only this MCP server's tools.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every tool and field.")
@click.option(
    "--html",
    metavar="PAGE.html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write one offline page, with a chart of every field.",
)
def profile(files: tuple[Path, ...], server: str | None, as_json: bool, html: Path | None) -> None:
    """Show where the tokens of real use go, and what a cut would save.

    FILE is a transcript of Claude Code, Codex or Gemini CLI, a file of `assay record`, or a
    receipt's folder. No server is started.

    Example: assay profile session.jsonl --html profile.html
    """
    if html and html.suffix.lower() not in (".html", ".htm"):  # it may be a transcript
        raise click.UsageError("--html takes the page to write, whose name must end in .html.")
    from assay.base.files import write
    from assay.cost.profile import profile_of
    from assay.report.page import page
    from assay.report.profile import PAGE, profile_report
    from assay.report.terminal import terminal
    from assay.tasks.read import read_all

    found = profile_of(read_all(files), server)
    if as_json:
        echo_json(found.json())
    else:
        click.echo(terminal(profile_report(found), shutil.get_terminal_size().columns))
    if html:
        write(html, page(profile_report(found, PAGE)))
        click.echo(f"Page: {click.format_filename(html)}", err=True)
