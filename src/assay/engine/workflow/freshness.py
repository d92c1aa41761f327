"""Checks that the results are those of the workspace as it is now."""

from pathlib import Path

from assay.base.errors import AssayError, some_of
from assay.base.files import digest_file
from assay.base.paths import SUMMARY
from assay.engine.workflow.inputs import PHRASES, Inputs, changes
from assay.engine.workflow.run import REPORT_KEY, ReportKey, Run
from assay.report.run.summary import read_summary

RUN_FIRST = "Use `assay run` first."
STRAY_FILE = (
    "If a file is no part of the server, as a log is not, list it in .gitignore "
    "or write it outside the repository."
)


def current_run(root: Path) -> Run:
    """Return the run that made the results. A gate must not pass on those of an earlier state."""
    try:
        made_from = ReportKey.read(root / REPORT_KEY)
    except (OSError, ValueError):
        raise AssayError(f"There are no results here. {RUN_FIRST}") from None
    run = Run(root, made_from.overrides)
    altered = [path for path, mark in made_from.receipts.items() if not mark.is_intact(root)]
    if altered or run.report_key.digest != made_from.digest:
        now: Inputs = {**run.report_key.inputs, "receipts": dict.fromkeys(altered, "altered")}
        cause = _cause(root, made_from.inputs, now)
        raise AssayError(f"The results are not those of the workspace as it is now. {cause}")
    summary = root / SUMMARY
    if summary.is_file() and digest_file(summary) != made_from.summary:
        raise AssayError(f"{SUMMARY} is not the file that the last run wrote. Use `assay run`.")
    return run


def current_summary(root: Path) -> Path:
    return current_run(root).root / SUMMARY


def _cause(root: Path, before: Inputs, now: Inputs) -> str:
    if stopped := read_summary(root / SUMMARY).stopped:
        return stopped
    changed = changes(before, now)
    if not before or not changed:
        return RUN_FIRST
    named = [PHRASES[kind].format(name) for kind, names in changed.items() for name in names]
    sentences = [f"Changed since the run began: {some_of(named)}."]
    if "working tree" in changed:
        sentences.append(STRAY_FILE)
    return " ".join([*sentences, "Use `assay run` again."])
