"""`assay show`."""

from pathlib import Path

import click


@click.command()
@click.argument("trial", type=click.Path(exists=True, path_type=Path))
@click.option("--whole", is_flag=True, help="Do not cut long replies.")
def show(trial: Path, whole: bool) -> None:
    """Print one trial's calls and grades.

    TRIAL is its folder or its receipt.json. The report gives the path of each.

    Example: assay show receipts/first-line/log/sdk/head/*/pair-0001/head
    """
    from assay.base.errors import AssayError
    from assay.base.paths import RESULTS
    from assay.judge.grades.format import Grades
    from assay.measure.receipts import store
    from assay.measure.receipts.conversation import Conversation
    from assay.report.run.trial import trial_report
    from assay.report.terminal import terminal

    folder = (trial if trial.is_dir() else trial.parent).resolve()
    try:
        receipt = store.load(folder)
    except store.Damaged as error:
        raise AssayError(
            f"{trial}: no sound receipt ({error}). Name a folder pair-N/ARM."
        ) from None
    file = RESULTS / "grades" / f"{receipt.path}.json"
    trials = Grades.read(file).trials if file.exists() else []
    by_digest = {graded.digests["receipt"]: graded for graded in trials}
    graded = by_digest.get(receipt.sha256)
    click.echo(terminal(trial_report(Conversation(folder, receipt), graded, whole)))
